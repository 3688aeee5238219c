"""The faces of known people on which an imported model's scores are fitted."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facesearch import datasets
from facesearch.arrays import Ints, Mask, Pixels
from facesearch.defaults import WEAK
from facesearch.errors import FaceSearchError
from facesearch.indexer import catalogue, groups, people
from facesearch.people import sureness
from facesearch.progress import Progress
from facesearch.signatures import Signatures
from facesearch.vision.analyser import decode_crop
from facesearch.vision.finder import Finder, Found

FEWEST_PEOPLE, FEWEST_FACES = 30, 2
_MOST_PEOPLE, _MOST_FACES = 600, 6  # of each
_SURE = 0.95


@dataclass(frozen=True)
class Examples:
    crops: Pixels
    people: Ints  # from 0, in order
    apart: Mask  # (people, people) those who are known to be two


def from_folder(folder: Path, finder: Finder, progress: Progress) -> Examples:
    """Each subfolder is a person's, who is the face nearest the centre of each photo."""
    paths = defaultdict(list)
    for portrait in datasets.list_people(folder):
        paths[portrait.person].append(portrait.path)
    enough = [each[:_MOST_FACES] for each in paths.values() if len(each) >= FEWEST_FACES]
    chosen, crops = enough[:_MOST_PEOPLE], []
    for done, each in enumerate(chosen, 1):
        found = (one for one in finder.find_all(each) if isinstance(one, Found) and len(one.faces))
        crops.append([one.subject().crop for one in found])
        progress("Finding faces", done, len(chosen))
    crops = [each for each in crops if len(each) >= FEWEST_FACES]
    _check_enough(len(crops), f"{folder} has")
    return _examples(crops, ~np.eye(len(crops), dtype=bool))


def from_gallery(signatures: Signatures) -> Examples:
    """Confirmed and sure faces. People who have names, or share a photo, are known to differ."""
    if not signatures.database.exists():
        _check_enough(0, "the gallery has")
    with signatures.snapshot() as connection:
        listed, model = people.ranked(connection)[:_MOST_PEOPLE], signatures.model
        ids = [person for person, *_ in listed]
        chances = sureness.chances(model, connection, ids)
        read = groups.read_grouped(connection, list(chances), WEAK, model.width)
        stated = np.isin(read.ids, [*groups.with_statements(connection, chances)])
        sure = stated | (np.array([chances[face] for face in read.ids.tolist()]) >= _SURE)
        usable, rng = sure & (read.originals == read.ids), np.random.default_rng(0)
        crops, named, photos = [], [], []
        for person, name, _ in listed:
            theirs = read.people == person
            if len(faces := rng.permutation(read.ids[theirs & usable])) >= FEWEST_FACES:
                stored = catalogue.read_crops(connection, faces[:_MOST_FACES])
                crops.append([*map(decode_crop, stored.values())])
                named.append(name is not None)
                photos.append({*read.frames[theirs].tolist()})
    _check_enough(len(crops), "the gallery has")
    together = np.array([[not a.isdisjoint(b) for b in photos] for a in photos])
    return _examples(crops, (together | np.outer(named, named)) & ~np.eye(len(crops), dtype=bool))


def _examples(crops: Sequence[Sequence[Pixels]], apart: Mask) -> Examples:
    owners = np.repeat(np.arange(len(crops)), [*map(len, crops)])
    return Examples(np.stack([crop for each in crops for crop in each]), owners, apart)


def _check_enough(found: int, who_has: str) -> None:
    if found < FEWEST_PEOPLE:
        raise FaceSearchError(
            f"fitting the scores needs {FEWEST_PEOPLE} people with {FEWEST_FACES} or more photos "
            f"each, and {who_has} {found}; --people takes a folder with a subfolder for each"
        )
