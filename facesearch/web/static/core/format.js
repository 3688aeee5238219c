// Numbers, dates, paths and names as the page writes them.

const LOCALE = "en-GB";

/** @param {number} value */
export const number = (value) => value.toLocaleString(LOCALE);

/** @param {number} value @param {string} noun */
export const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

/** @param {number} bytes */
export function size(bytes) {
  const units = ["bytes", "kB", "MB", "GB", "TB"];
  const power = Math.min(units.length - 1, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power > 1 ? 1 : 0)} ${units[power]}`;
}

/** Such as 1:05. @param {number} seconds */
export const clock = (seconds) =>
  new Date(1000 * seconds)
    .toISOString()
    .slice(11, 19)
    .replace(/^00:0?|^0/, "");

/** @param {number} seconds */
export function timeLeft(seconds) {
  const minutes = Math.round(seconds / 60);
  if (minutes < 1) return "less than a minute left";
  return `about ${minutes < 90 ? count(minutes, "minute") : count(Math.round(minutes / 60), "hour")} left`;
}

const MONTHS = Array.from({ length: 12 }, (_, month) =>
  new Date(2000, month).toLocaleString(LOCALE, { month: "long" }),
);

/** @param {string | null} taken ISO 8601 in the camera's local time, as exact as is known. */
export function date(taken) {
  if (!taken) return "No date";
  const [year, month, day, hour, minute] = taken.split(/\D/);
  const words = [Number(day), MONTHS[Number(month) - 1], year].filter(Boolean).join(" ");
  return minute ? `${words}, ${hour}:${minute}` : words;
}

/** @param {string | null} taken */
export const year = (taken) => date(taken && taken.slice(0, 4));

/** @param {number} seconds Since 1970. */
export function moment(seconds) {
  const offset = new Date(1000 * seconds).getTimezoneOffset();
  return date(new Date(1000 * (seconds - 60 * offset)).toISOString());
}

/** @param {string} path */
export const fileName = (path) => path.split(/[/\\]/).findLast(Boolean) ?? path;

/** @param {string} path */
export const folderOf = (path) => path.slice(0, path.lastIndexOf(fileName(path)));

/** @param {string} clause */
export const sentence = (clause) => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

/** @param {{name: string | null}} person */
export const nameOf = (person) => person.name ?? "Unnamed person";

/** A match is a lead and not proof, so none is called certain. @param {number} probability */
export function likelihood(probability) {
  if (probability >= 0.999) return "Almost certain";
  if (probability >= 0.99) return "Very likely";
  if (probability >= 0.8) return "Likely";
  return probability >= 0.5 ? "Possible" : "Unlikely";
}
