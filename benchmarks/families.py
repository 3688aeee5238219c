"""Search and grouping among made-up families of look-alikes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.people import bcubed
from benchmarks.timing import show
from facesearch.arrays import Floats, Ints
from facesearch.datasets import list_people, number_people
from facesearch.defaults import MIN_PROBABILITY
from facesearch.evaluation.recognition import analyse
from facesearch.model.folder import Model, model_folder
from facesearch.model.maths import group_means
from facesearch.model.scoring import chance
from facesearch.people import grouping
from facesearch.search import sharing
from facesearch.training.relatives import moved_toward, resemblances

_MEMBERS, _STRANGERS = 4, 200
_FEWEST_PHOTOS, _MOST_PHOTOS = 8, 20
_QUERIES = 2  # of each member, which are left out of the album


@dataclass(frozen=True)
class Album:
    faces: sharing.Faces
    owners: Ints  # of each face: a member from 0, or −1 for a stranger
    queries: Floats  # (members, _QUERIES, d)


def make_album(
    signatures: Floats, people: Ints, together: float, rng: np.random.Generator
) -> Album:
    """A family's photos. `together` is the share of their faces that are in group photos."""
    eligible = rng.permutation(np.flatnonzero(np.bincount(people) >= _FEWEST_PHOTOS))
    ancestor, *members = eligible[: _MEMBERS + 1]
    chosen = [rng.permutation(np.flatnonzero(people == one))[:_MOST_PHOTOS] for one in members]
    owners = np.repeat(np.arange(_MEMBERS), [*map(len, chosen)])
    # Two who are each at the root of a cosine to their ancestor are at that cosine to each other.
    family = np.tile(group_means(signatures, people)[ancestor], (_MEMBERS, 1))
    cosines = np.sqrt(np.repeat(resemblances(1, rng), _MEMBERS))
    moved = moved_toward(signatures[np.concatenate(chosen)], owners, family, cosines)

    places = np.concatenate([np.arange(len(one)) for one in chosen])
    asked = places < _QUERIES
    photos = np.where(
        rng.random(len(places)) < together, places, _MOST_PHOTOS + np.arange(len(places))
    )
    outside = np.flatnonzero(~np.isin(people, [ancestor, *members]))
    strangers = signatures[rng.choice(outside, _STRANGERS)]
    faces = sharing.Faces(
        np.concatenate([moved[~asked], strangers]),
        np.concatenate([photos[~asked], photos.max() + 1 + np.arange(_STRANGERS)]),
    )
    queries = moved[asked].reshape(_MEMBERS, _QUERIES, -1)
    return Album(faces, np.pad(owners[~asked], (0, _STRANGERS), constant_values=-1), queries)


def measure(model: Model, albums: list[Album]) -> dict[str, float]:
    right = related = matches = wanted = 0
    owners, groups = [], []
    for number, album in enumerate(albums):
        faces, size = album.faces, len(album.owners)
        for member, signatures in enumerate(album.queries):
            for signature in signatures:
                query = sharing.Query(signature[None], beside=signatures[:0])
                odds = sharing.shared_log_odds(model, query, faces, size, faces.of_photos, [])
                found = album.owners[chance(odds) >= MIN_PROBABILITY]
                right, matches = right + int((found == member).sum()), matches + len(found)
                related += int(((found >= 0) & (found != member)).sum())
                wanted += int((album.owners == member).sum())
        nobody = np.zeros(size, int)
        new = grouping.Faces(
            faces.signatures, faces.photos, nobody > 0, nobody, nobody == 0, np.arange(size), {}
        )
        labels = grouping.group(model, new)[album.owners >= 0]
        owners += [(number, owner) for owner in album.owners[album.owners >= 0]]
        groups += [label and label - number * size for label in labels]
    return {
        "recall": right / wanted,
        "matches to a relative": related / matches,
        **bcubed(owners, groups),
    }


def families(people: Path, count: int = 200, model: str = "default") -> None:
    """Make COUNT families from a folder for each person, with and without group photos."""
    portraits, loaded = list_people(people), Model.load(model_folder(model))
    signatures = analyse([portrait.path for portrait in portraits], loaded, "cpu").signatures
    found = ~np.isnan(signatures[:, 0])
    names = np.unique(number_people(portraits)[found], return_inverse=True)[1]
    for together in (0.0, 0.5):
        rng = np.random.default_rng(0)
        albums = [make_album(signatures[found], names, together, rng) for _ in range(count)]
        show(f"With {together:.0%} of faces in group photos", **measure(loaded, albums))
