// Finds names by what is typed: each word anywhere, in any order, whatever its case and accents.

// Unicode has no decomposition for these.
/** @type {Record<string, string>} */
const PLAIN = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
  "’": "'",
};

/** @param {string} text */
function fold(text) {
  const bare = text
    .normalize("NFKD")
    .toLowerCase()
    .replace(/\p{Diacritic}/gu, "");
  return [...bare].map((letter) => PLAIN[letter] ?? letter).join("");
}

/** @param {Summary[]} people @param {string} typed */
export function matching(people, typed) {
  const words = fold(typed).split(/[\s_]+/);
  return people.filter(({ name }) => name && words.every((word) => fold(name).includes(word)));
}
