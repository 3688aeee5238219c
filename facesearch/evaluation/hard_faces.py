"""Measures of what family photos make hard: turned heads, children, shadows and masks."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from facesearch import datasets
from facesearch.arrays import Floats, Ints, Mask, Pixels
from facesearch.errors import FaceSearchError
from facesearch.evaluation.pairs import true_matches

ALTERED_PEOPLE = 600
_FALSE_MATCH_RATE = 1e-3
_LEAST_PAN, _MOST_TILT = 60, 30  # degrees
_CHILD_UNDER = 13
_POSE = re.compile(r"\D*(?P<person>\d\d)(?P<series>[12])\d\d(?P<tilt>[+-]\d+)(?P<pan>[+-]\d+)")
_AGE = re.compile(r"(?P<person>\d{3})A(?P<age>\d\d)\w?", re.IGNORECASE)
# These two are in the pixels of LFW's photos, which all have the face in one place.
_SHADOW = (115, 135), (1, 0.15)  # columns, and the brightness at each
_MASK = (84, 128), (125, 118), (166, 128), (163, 160), (145, 184), (125, 190), (105, 184), (87, 160)
_MASK_COLOUR = 165, 200, 225


class Labelled(NamedTuple):
    paths: list[Path]
    people: Ints
    asked: Mask  # which are queries


def half_in_shadow(pixels: Pixels) -> Pixels:
    return (pixels * np.interp(np.arange(pixels.shape[1]), *_SHADOW)[:, None]).astype(np.uint8)


def masked(pixels: Pixels) -> Pixels:
    return cv2.fillPoly(pixels.copy(), [np.array(_MASK, np.int32)], _MASK_COLOUR)


ALTERATIONS: dict[str, Callable[[Pixels], Pixels]] = {
    "half in shadow": half_in_shadow,
    "masked": masked,
}


def first_two(people: Ints) -> Ints:
    """The positions of the first two photos of the first people who have two."""
    several = np.flatnonzero(np.bincount(people) > 1)[:ALTERED_PEOPLE]
    return np.concatenate([np.flatnonzero(people == person)[:2] for person in several])


def matched_pairs(scores: Floats, people: Ints) -> float:
    """The share of one person's pairs that pass at 0.1% false matches, of (n, n) scores."""
    a, b = np.triu_indices(len(people), 1)
    return true_matches(scores[a, b], people[a] == people[b], _FALSE_MATCH_RATE)


def rank_one(scores: Floats, queries: Ints, gallery: Ints) -> float:
    """The share of queries whose best score is of their own person. NaN is a miss."""
    scores = np.nan_to_num(scores, nan=-np.inf)
    return float(((gallery[scores.argmax(1)] == queries) & (scores.max(1) > -np.inf)).mean())


def read_pointing04(folder: Path) -> Labelled:
    """Each person's frontal photo of the first series, and the second's turned ones as queries."""
    chosen = []
    for path, name in _named(folder, _POSE, "Pointing'04"):
        tilt, pan = abs(int(name["tilt"])), abs(int(name["pan"]))
        asked = name["series"] == "2"
        if (pan >= _LEAST_PAN and tilt <= _MOST_TILT) if asked else pan == tilt == 0:
            chosen.append((path, int(name["person"]), asked))
    return _labelled(chosen, folder)


def read_fgnet(folder: Path) -> Labelled:
    """Every photo, with the children's as queries."""
    named = _named(folder, _AGE, "FG-NET")
    return _labelled(
        [(p, int(n["person"]), int(n["age"]) < _CHILD_UNDER) for p, n in named], folder
    )


def _named(folder: Path, pattern: re.Pattern[str], name: str) -> list[tuple[Path, re.Match[str]]]:
    named = [
        (p, parts) for p in datasets.list_photos(folder) if (parts := pattern.fullmatch(p.stem))
    ]
    if not named:
        raise FaceSearchError(f"{folder} holds no photo that is named as {name}'s are")
    return named


def _labelled(rows: list[tuple[Path, int, bool]], folder: Path) -> Labelled:
    if len({asked for *_, asked in rows}) < 2:
        raise FaceSearchError(f"{folder} lacks either the queries or the photos to find")
    paths, people, asked = zip(*rows, strict=True)
    return Labelled(list(paths), np.array(people), np.array(asked))
