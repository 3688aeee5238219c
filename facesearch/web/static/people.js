import { address, api, ask, button, count, facePhoto, fileName, h, notify, paged, redraw } from "./common.js";

const PAGE = 100;

// Ticked items, and the buttons that need at least `least` of them.
function selection(least, ...buttons) {
  const ids = new Set();
  const update = () => buttons.forEach((control) => (control.disabled = ids.size < least));
  const tick = (id, label) =>
    h("input.tick", {
      type: "checkbox",
      ariaLabel: `Select ${label}`,
      checked: ids.has(id),
      onchange: ({ target }) => {
        if (target.checked) ids.add(id);
        else ids.delete(id);
        update();
      },
    });
  update();
  return { ids, tick };
}

export async function peopleView() {
  const mergeButton = button("Merge selected", async () => {
    const [first, ...others] = ids;
    if (!(await ask(`Make these ${ids.size} people one? The first name among them is kept.`, "Merge"))) return;
    await api(`/people/${first}/merge`, { body: { others } });
    notify("Merged.");
    redraw();
  });
  const { ids, tick } = selection(2, mergeButton);
  const undo = async () => {
    notify(`Undid ${await api("/people/undo", { method: "POST" })}.`);
    redraw();
  };
  const tile = (person) =>
    h(
      "div.person",
      {},
      h(
        "a",
        { href: `#people/${person.id}` },
        h("img", { loading: "lazy", alt: "", src: address(`/faces/${person.cover}/crop`) }),
        person.name ? h("b", {}, person.name) : h("span.faint", {}, "Add a name"),
        h("small", {}, count(person.photos, "photo")),
      ),
      tick(person.id, person.name ?? `person ${person.id}`),
    );
  const filter = h("input", { type: "search", placeholder: "Find a name", ariaLabel: "Find a name" });
  const title = h("h1");
  const holder = h("div");
  const fill = async () => {
    const name = filter.value;
    const load = (offset) => api("/people", { query: { offset, limit: PAGE, name } });
    const first = await load(0);
    if (name !== filter.value) return;
    title.textContent = count(first.total, "person", "people");
    const nobody = name ? "No one has such a name." : "People appear here once they are in two or more photos.";
    holder.replaceChildren(first.total ? paged(h("div.grid.people"), first, load, tile) : h("p.empty", {}, nobody));
  };
  filter.oninput = fill;
  await fill();
  return h("div", {}, h("div.bar", {}, title, filter, button("Undo last edit", undo), mergeButton), holder);
}

export async function personView(id) {
  const load = (offset) => api(`/people/${id}`, { query: { offset, limit: PAGE } });
  const person = await load(0);
  const go = (hash) => (location.hash === hash ? redraw() : (location.hash = hash));

  const name = h("input", { type: "text", value: person.name ?? "", placeholder: "Who is this?", ariaLabel: "Name", maxLength: 200, required: true });
  const rename = async (event) => {
    event.preventDefault();
    const named = await api(`/people/${id}/name`, { body: { name: name.value } });
    notify(named.id === id ? `Named ${named.name}.` : `Merged into ${named.name}.`);
    go(`#people/${named.id}`);
  };
  const correct = (action) => async () => {
    await api(`/people/${id}/${action}`, { body: { faces: [...ids] } });
    go(action === "reject" && ids.size >= person.total ? "#people" : location.hash);
  };
  const forget = async () => {
    const question = `Erase ${person.name ?? "this person"} and all of their faces from the gallery? No photo is touched. This cannot be undone.`;
    if (!(await ask(question, "Forget"))) return;
    await api(`/people/${id}`, { method: "DELETE" });
    notify("Forgotten.");
    go("#people");
  };
  const corrections = [button("Confirm", correct("confirm")), button("Not this person", correct("reject"))];
  const { ids, tick } = selection(1, ...corrections);
  const selectSuggested = () => view.querySelectorAll(".suggested .tick:not(:checked)").forEach((box) => box.click());

  const card = (face) => {
    const suggested = person.name && !face.confirmed;
    const note = [suggested && "Suggested", face.offline && "Offline"].filter(Boolean).join(" · ");
    return h(
      `figure.card${suggested ? ".suggested" : ""}`,
      {},
      facePhoto(face.id, face.path),
      tick(face.id, fileName(face.path)),
      h("figcaption", {}, note && h("b", {}, note), h("small", { title: face.path }, fileName(face.path))),
    );
  };
  const hasSuggestions = person.name && person.suggested > 0;
  const view = h(
    "div",
    {},
    h(
      "div.bar",
      {},
      h("form", { onsubmit: rename }, name, h("button.primary", {}, "Save")),
      hasSuggestions && button("Select suggested", selectSuggested),
      corrections,
      button("Forget", forget, "danger"),
    ),
    h("p.faint", {}, count(person.total, "photo"), hasSuggestions && `, ${person.suggested} suggested`),
    paged(h("div.grid"), person, load, card),
  );
  return view;
}
