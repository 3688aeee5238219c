import { api, button, count, facePhoto, fileName, folderName, h, notify, paged, redraw } from "./common.js";

const LARGEST_UPLOAD = 200e6;
const examples = []; // each is what /faces saw, and the face that is chosen

async function addPhotos(files) {
  for (const file of files) {
    try {
      if (file.size > LARGEST_UPLOAD) throw new Error("over the limit of 200 MB");
      const seen = await api("/faces", { body: file });
      examples.push({ ...seen, chosen: likeliest(seen.faces) });
    } catch (error) {
      notify(`“${file.name}”: ${error.message.replace(/^the photo: /, "")}`, true);
    }
  }
  if (location.hash === "#search") redraw();
  else location.hash = "#search";
}

// The face most like the one that is being searched for, or else the largest.
function likeliest(faces) {
  const wanted = examples[0]?.chosen.signature;
  const merit = (face) => (wanted ? face.signature.reduce((sum, x, n) => sum + x * wanted[n], 0) : face.box[2]);
  return faces.reduce((best, face) => (merit(face) > merit(best) ? face : best));
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) addPhotos([...event.dataTransfer.files]);
});
addEventListener("paste", ({ clipboardData }) => {
  if (clipboardData.files.length) addPhotos([...clipboardData.files]);
});

function drawExample(example) {
  const faces = example.faces.map((face, number) => {
    const choose = () => {
      example.chosen = face;
      redraw();
    };
    const frame = h("button.face", {
      ariaLabel: `Face ${number + 1}`,
      ariaPressed: String(face === example.chosen),
      onclick: choose,
    });
    ["left", "top", "width", "height"].forEach((side, n) => {
      frame.style[side] = `${(100 * face.box[n]) / (n % 2 ? example.height : example.width)}%`;
    });
    return frame;
  });
  const remove = () => {
    examples.splice(examples.indexOf(example), 1);
    redraw();
  };
  const picture = h("img", { src: `data:image/jpeg;base64,${example.preview}`, alt: "Your photo" });
  return h("div.example", {}, picture, faces, h("button.close", { ariaLabel: "Remove", onclick: remove }, "×"));
}

function inWords(probability) {
  const steps = [[0.999, "Almost certain"], [0.99, "Very likely"], [0.8, "Likely"], [0.5, "Possible"], [0, "Unlikely"]];
  return steps.find(([least]) => probability >= least)[1];
}

function drawMatches(matches) {
  const page = (offset) => ({ total: matches.length, items: matches.slice(offset, offset + 40) });
  return paged(h("div.grid"), page(0), page, (match) =>
    h(
      "figure.card",
      {},
      facePhoto(match.face_id, match.path),
      h(
        "figcaption",
        {},
        h("b", {}, inWords(match.probability)),
        match.person && ` · ${match.person}`,
        match.offline && " · offline",
        h("small", { title: folderName(match.path) }, fileName(match.path)),
      ),
    ),
  );
}

async function drawResults() {
  const body = { signatures: examples.map((example) => example.chosen.signature) };
  const { person, matches } = await api("/search", { body });
  const showNearest = async ({ target }) => {
    const query = { min_probability: 0, top: matches.length + 20 };
    target.replaceWith(drawMatches((await api("/search", { body, query })).matches.slice(matches.length)));
  };
  const found = matches.length ? count(matches.length, "match", "matches") : "No likely match";
  return h(
    "section",
    {},
    h("h2", {}, person ? `${person}: ${found}` : found),
    drawMatches(matches),
    h("p.faint", {}, "A match is a lead, not proof."),
    button("Show less likely faces", showNearest),
  );
}

export async function searchView() {
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => addPhotos([...picker.files]) });
  const several = examples.some((example) => example.faces.length > 1);
  return h(
    "div",
    {},
    picker,
    examples.length
      ? button("Add another photo of this person to sharpen the search", () => picker.click(), "drop.small")
      : button("Drop, paste or pick a photo of the person", () => picker.click(), "drop"),
    h("div.examples", {}, examples.map(drawExample)),
    several && h("p.faint", {}, "Click the face you mean."),
    examples.length > 0 && (await drawResults().catch((error) => h("p.empty", {}, error.message))),
  );
}
