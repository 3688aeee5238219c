// What every view uses. Text reaches the page only as text nodes, never as markup.

const token = new URLSearchParams(location.search).get("token") ?? "";

export const address = (path, query = {}) =>
  `/api${path}?${new URLSearchParams({ ...query, token })}`;

export async function api(path, { method, query, body } = {}) {
  const plain = body !== undefined && !(body instanceof Blob);
  const response = await fetch(address(path, query), {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: plain ? { "Content-Type": "application/json" } : {},
    body: plain ? JSON.stringify(body) : body,
  }).catch(() => Promise.reject(new Error("the server does not answer; is it still running?")));
  if (response.ok) return response.status === 204 ? null : response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : response.statusText);
}

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = Object.assign(document.createElement(name), properties);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const button = (label, onclick, kind = "") =>
  h(`button${kind && "." + kind}`, { type: "button", onclick }, label);

export const count = (number, noun, plural = noun + "s") =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export function size(bytes) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power > 1 ? 1 : 0)} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

export const fileName = (path) => path.split(/[/\\]/).at(-1);
export const folderName = (path) => path.slice(0, -fileName(path).length);

let noticeTimer;
export function notify(message, isError = false) {
  const notice = document.getElementById("notice");
  notice.textContent = message.charAt(0).toUpperCase() + message.slice(1);
  notice.className = isError ? "error" : "";
  notice.hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.hidden = true), 4000 + 40 * message.length);
}

export const redraw = () => dispatchEvent(new Event("hashchange"));

function showDialog(...content) {
  const dialog = h("dialog", {}, ...content);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

export const ask = (question, action) =>
  showDialog(
    h("p", {}, question),
    h("form", { method: "dialog" }, h("button", {}, "Cancel"), h("button.primary", { value: "yes" }, action)),
  );

// A thumbnail that opens the whole photo. An offline photo shows its stored face instead.
export function photo(source, path, fallback) {
  const picture = (side) =>
    h("img", {
      loading: "lazy",
      alt: fileName(path),
      onerror: ({ target }) => {
        target.onerror = null;
        if (fallback) target.src = address(fallback);
      },
      src: address(source, { side }),
    });
  const open = () =>
    showDialog(picture(2048), h("small", {}, path), h("form", { method: "dialog" }, h("button", {}, "Close")));
  return button(picture(480), open, "bare");
}

export const facePhoto = (id, path) => photo(`/faces/${id}/photo`, path, `/faces/${id}/crop`);

// Fills `list` with a first page, and with more from `load(offset)` as its end scrolls near.
export function paged(list, first, load, draw) {
  const end = h("div");
  let shown = 0;
  const add = ({ items, total }) => {
    list.append(...items.map((item) => draw(item, shown++)));
    if (items.length && shown < total) watcher.observe(end);
  };
  const watcher = new IntersectionObserver(
    async (entries) => {
      if (!entries.at(-1).isIntersecting) return;
      watcher.unobserve(end);
      add(await load(shown));
    },
    { rootMargin: "800px" },
  );
  add(first);
  return h("div", {}, list, end);
}

// Shows the background job's progress, and draws the view again when it ends.
export function jobMeter(job) {
  const bar = h("progress");
  const label = h("span.faint");
  const meter = h("span", { hidden: !job.running }, label, " ", bar);
  const follow = (now) => {
    if (!now.running) {
      notify(now.outcome, now.failed);
      return redraw();
    }
    const amount = now.total ? `${now.done.toLocaleString("en")} of ${now.total.toLocaleString("en")}` : "";
    label.textContent = `${now.stage} ${amount}`;
    if (now.total) Object.assign(bar, { max: now.total, value: now.done });
    else bar.removeAttribute("value");
    setTimeout(async () => meter.isConnected && follow(await api("/job")), 250);
  };
  if (job.running) follow(job);
  const start = async (path, body = {}) => {
    const started = await api(path, { body });
    meter.hidden = false;
    for (const control of meter.parentNode.querySelectorAll("button")) control.disabled = true;
    follow(started);
  };
  return { meter, start };
}
