import { api, button, h, jobMeter, paged } from "./common.js";

export async function libraryView() {
  const [status, job] = await Promise.all([api("/status"), api("/job")]);
  const { meter, start } = jobMeter(job);
  const refresh = Object.assign(button("Refresh", () => start("/index"), "primary"), { disabled: job.running });
  const { photos, faces, missing, skipped } = status;
  const figures = Object.entries({ Photos: photos, Faces: faces, Missing: missing, Skipped: skipped.length });
  const page = (offset) => ({ total: skipped.length, items: skipped.slice(offset, offset + 200) });
  const folder = ({ path, offline, excludes }) =>
    h("li", {}, path, offline && h("b", {}, " · offline"), excludes.length > 0 && h("small", {}, `Without ${excludes.join(", ")}`));
  return h(
    "div",
    {},
    h("div.bar", {}, h("h1", {}, "Library"), meter, refresh),
    h("div.figures", {}, figures.map(([name, value]) => h("div.card", {}, h("b", {}, value.toLocaleString("en")), name))),
    h("h2", {}, "Folders"),
    h("ul", {}, status.folders.map(folder)),
    h("p.faint", {}, "Add another with ", h("code", {}, "facesearch index DIR")),
    skipped.length > 0 && h("h2", {}, "Skipped files"),
    paged(h("ul"), page(0), page, ({ path, reason }) => h("li", {}, path, h("small", {}, reason))),
  );
}
