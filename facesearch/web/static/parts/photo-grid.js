// A grid of photos or faces, with the viewer and with ways to take the selected ones out.

import { cropUrl, thumbnailUrl } from "../core/api.js";
import { clock } from "../core/format.js";
import { pulse, reachable } from "../core/pulse.js";
import { hereWith, place } from "../core/router.js";
import { h, useMemo } from "../vendor/preact.js";
import { Avatar, Button, Icon, Picture } from "./controls.js";
import { Grid } from "./grid.js";
import { SelectionBar, selectionButton, useSelection } from "./selection.js";
import { copyToFolder, download } from "./taking-out.js";
import { Viewer } from "./viewer.js";

const LEAST_SIDE = { photo: 170, face: 112 };

/**
 * @typedef {object} Shot
 * @property {number} photo
 * @property {number} [face]
 * @property {number | null} [time] Of the face in a video.
 * @property {number} [duration] Of a video.
 * @property {string} [badge]
 */

/**
 * @param {object} props
 * @param {import("./grid.js").Section<Shot>[]} props.sections
 * @param {"photos" | "faces" | "both"} [props.shows]
 * @param {Children} [props.tools] For the row above the grid.
 * @param {(selection: import("./selection.js").Selection<any>) => Children} [props.shortcuts] More for that row.
 * @param {(selection: import("./selection.js").Selection<any>) => Children} [props.actions] On the selection.
 * @param {{section: number}} [props.jump]
 * @param {Children} props.empty
 */
export function PhotoGrid({
  sections: given,
  shows = "photos",
  tools,
  shortcuts,
  actions,
  jump,
  empty,
}) {
  const sections = useMemo(() => given.filter(({ items }) => items.length), [given]);
  const shots = useMemo(() => sections.flatMap(({ items }) => items), [sections]);
  const selection = useSelection(shots, (shot) => shot.face ?? shot.photo);
  const { params } = place.use();
  // Pictures are asked for again when a drive or the server comes back.
  const offline = pulse.get()?.backlog.folders.filter((folder) => folder.offline).length;
  const circumstances = `${offline} ${reachable.get().outages}`;
  const [photo, face] = [Number(params.get("photo")), Number(params.get("face"))];
  const shown = useMemo(() => {
    const exact = photo
      ? shots.findIndex((shot) => shot.face === face && shot.photo === photo)
      : -1;
    return photo && exact < 0 ? shots.findIndex((shot) => shot.photo === photo) : exact;
  }, [shots, photo, face]);

  /** @param {Shot} shot @param {{title?: string}} section @param {number} number */
  function draw(shot, { title }, number) {
    const seconds = shot.duration ?? shot.time;
    const noun = shows === "faces" ? "Face" : seconds == null ? "Photo" : "Video";
    const src =
      shows === "faces" && shot.face ? cropUrl(shot.face) : thumbnailUrl(shot.photo, shot.time);
    const label = `${noun} ${number}, ${title}`;
    const content = [
      h(Picture, { key: circumstances, src, alt: label, class: "thumbnail" }),
      shows === "both" && shot.face && h(Avatar, { face: shot.face }),
      seconds != null &&
        h("span", { class: "badge top" }, h(Icon, { name: "play" }), clock(seconds)),
      shot.badge && h("span", { class: "badge" }, shot.badge),
    ];
    return { href: hereWith({ photo: shot.photo, face: shot.face }), label, content };
  }
  /** @param {Shot[]} chosen */
  const photosOf = (chosen) => [...new Set(chosen.map((shot) => shot.photo))];

  const leastSide = shows === "faces" ? LEAST_SIDE.face : LEAST_SIDE.photo;
  const all = useMemo(
    () => sections.flatMap(({ items, isApart }) => (isApart ? [] : items)),
    [sections],
  );
  const selectAll = h(Button, {
    label: "Select all",
    kind: "quiet",
    run: () => selection.set(all, true),
  });
  return h(
    "section",
    {},
    h(
      "div",
      { class: "toolbar" },
      tools,
      h("span", { class: "grow" }),
      shortcuts?.(selection),
      all.length > 0 && selectAll,
    ),
    shots.length
      ? h(Grid, {
          label: "Photos",
          sections,
          selection,
          draw,
          leastSide,
          shown,
          jump,
          opensOver: true,
        })
      : empty,
    h(
      SelectionBar,
      { selection, all },
      actions?.(selection),
      selectionButton(selection, "Download", (chosen) => download(photosOf(chosen))),
      selectionButton(selection, "Copy to a folder", (chosen) => copyToFolder(photosOf(chosen))),
    ),
    photo > 0 && h(Viewer, { photo, face, shots, position: shown }),
  );
}
