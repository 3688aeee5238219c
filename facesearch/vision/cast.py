"""Follows faces through a video, and keeps the best few of each person who appears."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facesearch.arrays import Floats
from facesearch.boxes import corners_of, iou
from facesearch.defaults import WEAK
from facesearch.indexer.records import Face
from facesearch.model.folder import Model

KEPT = 3  # faces of a person
_SURE, _STRANGERS = 0.9, 1000  # for a face anywhere in the video to be a member's
# For a face in the place of one just before. A cut can put someone else there.
_IN_PLACE_EVIDENCE = 3.0
_OVERLAP = 0.2
_LONGEST_GAP = 2.5  # seconds


@dataclass
class _Member:
    best: list[Face]  # the best first
    latest: Face
    seen: int = 1


class Cast:
    def __init__(self, model: Model) -> None:
        self._model, self._members = model, list[_Member]()

    def see(self, faces: Sequence[Face]) -> None:
        """The faces of the next frame. Each goes to the member whom it fits best, or is new."""
        owners: dict[int, int] = {}
        if faces and self._members:
            leads = np.column_stack([self._lead(member, faces) for member in self._members])
            for flat in np.argsort(-leads, axis=None)[: int((leads > 0).sum())].tolist():
                face, member = divmod(flat, len(self._members))
                if face not in owners and member not in owners.values():
                    owners[face] = member
        for number, one in enumerate(faces):
            if number not in owners:
                self._members.append(_Member([one], one))
                continue
            own = self._members[owners[number]]
            own.best = sorted([*own.best, one], key=lambda face: -face.quality)[:KEPT]
            own.latest, own.seen = one, own.seen + 1

    def people(self) -> list[list[Face]]:
        """Each one's faces, the best first. A poor face that shows only once is left out."""
        return [one.best for one in self._members if one.seen > 1 or one.best[0].quality >= WEAK]

    def _lead(self, member: _Member, faces: Sequence[Face]) -> Floats:
        """For each face, how far its evidence of being this member is beyond what is needed."""
        signatures, latest = _stacked(faces), member.latest
        elsewhere = _sure_lead(self._model, _stacked(member.best), signatures)
        if (faces[0].time or 0) - (latest.time or 0) > _LONGEST_GAP:
            return elsewhere
        overlaps = iou(corners_of([latest.box]), corners_of(face.box for face in faces))[0]
        in_place = self._model.compare(latest.signature[None], signatures)[1] - _IN_PLACE_EVIDENCE
        return np.where(overlaps > _OVERLAP, np.maximum(in_place, elsewhere), elsewhere)


def _stacked(faces: Sequence[Face]) -> Floats:
    return np.stack([face.signature for face in faces])


def _sure_lead(model: Model, person: Floats, faces: Floats) -> Floats:
    """Positive for each of (m, d) faces that is surely of the person with these (n, d) faces.

    Frames of one video are not independent, so the person's count as one.
    """
    odds = model.calibration.log_odds(model.evidence(person, faces).max(0), _STRANGERS)
    return odds - np.log(_SURE / (1 - _SURE))


def identified(
    model: Model, known: Sequence[Floats], people: Sequence[Sequence[Face]]
) -> list[int | None]:
    """For each of these people, which of the known, given by their signatures, they are."""
    if not known:
        return [None] * len(people)
    owners = np.repeat(np.arange(len(known)), [*map(len, known)])
    theirs, found = np.concatenate(known), []
    for faces in people:
        leads = _sure_lead(model, _stacked(faces), theirs)
        found.append(int(owners[leads.argmax()]) if leads.max() > 0 else None)
    return found
