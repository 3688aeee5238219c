// One photo or video, filling the window, with its date, its files and its faces.

import { pictureUrl, url } from "../core/api.js";
import { useData } from "../core/data.js";
import { clock, date, fileName, number } from "../core/format.js";
import { useKeys } from "../core/keys.js";
import { closeOver, hereWith, href, place, replace } from "../core/router.js";
import { Fragment, h, useRef, useState } from "../vendor/preact.js";
import { Avatar, Button, Empty, Icon, Warning, whenLoaded } from "./controls.js";
import { Screen } from "./dialog.js";
import { confirmFaces, moveFaces, rejectFaces } from "./people-actions.js";
import { download } from "./taking-out.js";
import { Stage, useZoom, ZoomButtons } from "./zoom.js";

/** @typedef {(step: 1 | -1) => void} Step */

/**
 * @param {object} props
 * @param {number} props.photo
 * @param {number} props.face The one that the user came for, or 0.
 * @param {{photo: number, face?: number}[]} props.shots The list to step through.
 * @param {number} props.position In that list, or -1.
 */
export function Viewer({ photo, face, shots, position }) {
  /** @type {import("../core/data.js").Loaded<Details>} */
  const loaded = useData(`/photos/${photo}`);
  const [showsPanel, setShowsPanel] = useState(true);
  const [pointedAt, pointAt] = useState(0);
  const zoom = useZoom(photo);

  // A correction can take the photo out of the list. Its place is then the next photo's.
  const lastPosition = useRef(0);
  if (position >= 0) lastPosition.current = position;
  /** @param {1 | -1} by */
  const neighbour = (by) => shots[lastPosition.current + (position < 0 && by > 0 ? 0 : by)];
  /** @type {Step} */
  function step(by) {
    const next = neighbour(by);
    if (next) replace(hereWith({ photo: next.photo, face: next.face }));
  }
  const close = () => closeOver({ photo: null, face: null });
  const togglePanel = () => setShowsPanel(!showsPanel);
  const keys = useKeys({
    ArrowLeft: () => step(-1),
    ArrowRight: () => step(1),
    i: togglePanel,
    ...zoom.keys,
  });

  const details = loaded.data;
  const filteredBy = place.get().params.getAll("with").map(Number);
  const wanted = details?.faces.find((one) =>
    face ? one.face === face : filteredBy.includes(one.person ?? 0),
  );
  const bar = h(
    "div",
    { class: "screen-bar" },
    h(Button, { label: "Close", icon: "close", kind: "round", run: close }),
    h("h2", { class: "grow" }, details && fileName(details.files[0].path)),
    position >= 0 &&
      h("span", { class: "faint" }, `${number(position + 1)} of ${number(shots.length)}`),
    details?.duration == null && h(ZoomButtons, { zoom }),
    h(Button, { label: "Download", icon: "download", kind: "round", run: () => download([photo]) }),
    h(Button, {
      label: "Details",
      icon: "info",
      kind: "round",
      pressed: showsPanel,
      run: togglePanel,
    }),
  );
  const picture = h(
    "div",
    { ref: keys, class: "picture" },
    whenLoaded(loaded, (details) =>
      h(Medium, { key: photo, details, wanted, pointedAt, zoom, step }),
    ),
    h(Button, {
      label: "Previous",
      icon: "left",
      kind: "round",
      repeats: true,
      disabled: !neighbour(-1),
      run: () => step(-1),
    }),
    h(Button, {
      label: "Next",
      icon: "right",
      kind: "round",
      repeats: true,
      disabled: !neighbour(1),
      run: () => step(1),
    }),
  );
  const panel = h(
    "aside",
    { class: "panel", tabIndex: 0, "aria-label": "Details" },
    details && h(Panel, { details, wanted, pointAt }),
  );
  return h(Screen, { label: "Photo", kind: "viewer", close }, bar, picture, showsPanel && panel);
}

/** @param {{details: Details, wanted?: Sighting, pointedAt: number, zoom: import("./zoom.js").Zoom, step: Step}} props */
function Medium({ details, wanted, pointedAt, zoom, step }) {
  const { id, width, height, duration, files, faces } = details;
  const [cannotPlay, setCannotPlay] = useState(false);
  const time = wanted?.time ?? 0;
  if (files[0].offline) {
    return h(Empty, {
      icon: "library",
      title: "This photo is offline",
      text: "Connect its drive to see it. Its faces can still be named.",
    });
  }
  if (duration !== null && !cannotPlay) {
    return h("video", {
      src: `${url(`/photos/${id}/original`)}#t=${time}`,
      poster: pictureUrl(id, 1024, time),
      controls: true,
      preload: "auto",
      onError: () => setCannotPlay(true),
      // A browser that lacks the picture's codec may still play the sound.
      onLoadedMetadata: ({ target }) =>
        setCannotPlay(target instanceof HTMLVideoElement && !target.videoWidth),
    });
  }
  const boxes = faces
    .filter((one) => (one.time ?? time) === time)
    .map(({ face, name, box: [x, y, w, tall] }) => {
      const style = {
        left: `${(100 * x) / width}%`,
        top: `${(100 * y) / height}%`,
        width: `${(100 * w) / width}%`,
        height: `${(100 * tall) / height}%`,
      };
      const isMarked = pointedAt ? face === pointedAt : face === wanted?.face && faces.length > 1;
      return h(
        "div",
        {
          key: face,
          class: isMarked ? "face-box marked" : "face-box",
          style,
          "aria-hidden": "true",
        },
        name && h("span", {}, name),
      );
    });
  return h(
    Fragment,
    {},
    h(
      Stage,
      { zoom, photo: id, time, ratio: width / height, alt: fileName(files[0].path), onSwipe: step },
      boxes,
    ),
    cannotPlay &&
      h(
        Warning,
        {},
        `This browser cannot play the video, so this is a still at ${clock(time)}. Download it to watch it.`,
      ),
  );
}

/** @param {{details: Details, wanted?: Sighting, pointAt: (face: number) => void}} props */
function Panel({ details: { width, height, duration, files, faces }, wanted, pointAt }) {
  const facts = [`${number(width)} × ${number(height)}`, duration !== null && clock(duration)];
  return h(
    Fragment,
    {},
    h("h3", {}, date(files[0].taken)),
    h("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    h("h3", {}, "People"),
    faces.length
      ? h(
          "ul",
          {},
          faces.map((face) =>
            h(FaceRow, { key: face.face, face, isWanted: face === wanted, pointAt }),
          ),
        )
      : h("p", { class: "faint" }, "No face was found."),
    h("h3", {}, files.length > 1 ? `${number(files.length)} identical files` : "File"),
    h(
      "ul",
      {},
      files.map(({ path, offline }) =>
        h("li", { class: "path faint" }, path, offline && " (offline)"),
      ),
    ),
  );
}

/** @param {{face: Sighting, isWanted: boolean, pointAt: (face: number) => void}} props */
function FaceRow({ face, isWanted, pointAt }) {
  const { person, name, time, confirmed } = face;
  const [enter, leave] = [() => pointAt(face.face), () => pointAt(0)];
  const who = person
    ? h("a", { href: `#/people/${person}` }, name ?? "Unnamed person")
    : h("span", { class: "faint" }, "Unknown");
  const actions = [
    h(Button, { label: name ? "Change" : "This is…", kind: "quiet", run: () => moveFaces([face]) }),
    person &&
      name &&
      !confirmed &&
      h(Button, {
        label: "Confirm",
        kind: "quiet",
        run: () => confirmFaces({ id: person, name }, [face.face]),
      }),
    person &&
      h(Button, {
        label: "Not them",
        kind: "quiet",
        run: () => rejectFaces({ id: person, name }, [face.face]),
      }),
    time !== null &&
      h(Button, {
        label: `At ${clock(time)}`,
        kind: "quiet",
        run: () => replace(hereWith({ face: face.face })),
      }),
  ];
  return h(
    "li",
    {
      class: isWanted ? "face-row wanted" : "face-row",
      tabIndex: -1,
      onMouseEnter: enter,
      onMouseLeave: leave,
      onFocusIn: enter,
      onFocusOut: leave,
    },
    h(Avatar, { face: face.face }),
    h("div", { class: "grow" }, who, h("div", { class: "row" }, actions)),
    h(
      "a",
      {
        class: "button round",
        href: href("/search", { like: face.face }),
        title: "Search for this face",
        "aria-label": "Search for this face",
      },
      h(Icon, { name: "search" }),
    ),
  );
}
