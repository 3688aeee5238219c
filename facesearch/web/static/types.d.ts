// What the API answers with. Each type has a dataclass of the same name in Python, but for
// PhotoFile (Found), FolderListing (Listed) and CopyReport (Report).

type Children = import("preact").ComponentChildren;
type Params = Record<string, string | number | string[] | null | undefined>;
type Page<T> = { total: number; items: T[] };
type Skipped = { path: string; reason: string };

type Folder = { path: string; offline: boolean; excludes: string[] };
type Activity = {
  title: string;
  can_stop: boolean;
  stage: string;
  done: number;
  total: number | null;
  seconds_left: number | null;
};
type Outcome = { id: number; text: string; skipped: Skipped[]; failed: boolean };
type LastEdit = { number: number; summary: string };
type Pulse = {
  version: string;
  backlog: { folders: Folder[]; pending: number; ungrouped: number };
  activity: Activity | null;
  newest_faces: number[];
  outcomes: Outcome[];
  last_edit: LastEdit | null;
  last_edit_in_words: string | null;
};
type Library = {
  photos: number;
  videos: number;
  faces: number;
  watching: boolean;
  missing: string[];
  skipped: Skipped[];
  unplaced: Skipped[];
};
type Named = { name: string; path: string };
type FolderListing = {
  path: string;
  trail: Named[];
  folders: Named[];
  photos: number;
  places: Named[];
};

type Timeline = {
  months: { month: string | null; photos: number[] }[];
  undated: number;
  durations: Record<number, number>;
};
type Sighting = {
  face: number;
  photo: number;
  box: [x: number, y: number, width: number, height: number];
  taken: string | null;
  time: number | null;
  person: number | null;
  name: string | null;
  confirmed: boolean;
  probability: number | null;
};
type PhotoFile = { path: string; taken: string | null; offline: boolean };
type Details = {
  id: number;
  width: number;
  height: number;
  duration: number | null;
  files: PhotoFile[];
  faces: Sighting[];
};
type Download = { key: string; files: number; skipped: Skipped[] };

type Summary = {
  id: number;
  name: string | null;
  photos: number;
  hidden: boolean;
  suggested: number;
  cover: number | null;
};
type Album = { person: Summary; faces: Sighting[] };
type Edited = { edit: LastEdit };
type Question = { kind: "same" | "face" | "name"; people: Summary[]; face: number | null };

type Example = { key: string; faces: number; chosen: number };
type Hits = { name: string | null; own: Sighting[]; likely: Sighting[]; doubtful: Sighting[] };

type Fate = {
  path: string;
  photo: number;
  size: number;
  width: number;
  height: number;
  taken: string | null;
  modified: number;
  kind: "best" | "identical" | "resaved" | "edited";
  moves: boolean;
  chosen: boolean;
  pinned: boolean;
  reason: string | null;
  companions: string[];
  problem: string | null;
  loss: string | null;
};
type CopySet = { number: number; files: Fate[]; frees: number };
type CopyReport = {
  revision: number;
  numbers: number[];
  sets: CopySet[];
  moves: number;
  companions: number;
  frees: number;
  gaps: string[];
};
type Comparison = { revision: number; set: CopySet; holdings: string[][] };
type HeldRun = {
  folder: string;
  time: number;
  files: string[];
  size: number;
  problem: string | null;
};
