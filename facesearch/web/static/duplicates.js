import { api, ask, button, count, fileName, folderName, h, jobMeter, paged, photo, redraw, size } from "./common.js";

let shownBefore = 0; // so that changing a keeper far down the list keeps the place

export async function duplicatesView() {
  const load = (offset, limit = 20) => api("/duplicates", { query: { offset, limit } });
  const [first, job] = await Promise.all([load(0, 20 + shownBefore), api("/job")]);
  shownBefore = 0;
  const { meter, start } = jobMeter(job);
  const { report } = first;

  const card = (kind, path, file, ...caption) =>
    h(
      `figure.card${kind}`,
      {},
      photo(`/photos/${file.digest}`, path),
      h("figcaption", {}, caption, h("small", {}, `${fileName(path)} · ${size(file.size)}`), h("small", {}, folderName(path))),
    );
  const drawGroup = (group, number) => {
    const copies = group.copies.map((copy, member) => {
      const change = (what, more) => async () => {
        await api(`/duplicates/${what}`, { body: { report, group: number, member, ...more } });
        shownBefore = number;
        redraw();
      };
      const fate = h("b", {}, copy.removable ? "Move" : "Stays");
      const figure = card("", copy.path, copy, fate, `, ${copy.kind}`, copy.stays && `: ${copy.stays}`);
      figure.lastChild.append(button("Keep this one", change("keeper")));
      if (!copy.pinned) {
        figure.lastChild.append(button(copy.removable ? "Leave it" : "Move it anyway", change("fate", { remove: !copy.removable })));
      }
      return figure;
    });
    const keeper = card(".keep", group.keep, group, h("b", {}, "Keep"), `: ${group.why}`);
    return h("section", {}, h("h2", {}, fileName(group.keep)), h("div.grid", {}, keeper, copies));
  };

  const copies = count(first.removable, "copy", "copies");
  const apply = async () => {
    if (await ask(`Move ${copies} (${size(first.frees)}) to a holding folder? You can undo this.`, "Move")) {
      await start("/duplicates/apply", { report });
    }
  };
  const actions = [
    button("Find copies", () => start("/duplicates/find"), report === null ? "primary" : ""),
    first.held > 0 && button(`Undo (${count(first.held, "file")})`, () => start("/duplicates/undo")),
    first.removable > 0 && button(`Move ${copies}, ${size(first.frees)}`, apply, "primary"),
  ].filter(Boolean);
  for (const action of actions) action.disabled = job.running;
  const nothing = report === null ? "Finding copies changes no file." : `No copies were found${first.gaps.length ? " in what could be searched" : ""}.`;
  return h(
    "div",
    {},
    h("div.bar", {}, h("h1", {}, first.total ? count(first.total, "group") : "Duplicates"), meter, actions),
    first.gaps.slice(0, 20).map((gap) => h("p", {}, `${gap}.`)),
    first.total ? paged(h("div"), first, load, drawGroup) : h("p.empty", {}, nothing),
  );
}
