"""What to ask the user about people, in the order of how many photos an answer should put right."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from facesearch.indexer import browsing, catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.records import Authority
from facesearch.people import sureness
from facesearch.people.audit import audit
from facesearch.results import Question, SamePerson, Summary
from facesearch.signatures import Signatures

WORTH_ASKING = 0.05
"""A pair this likely to be one person is asked about, and so is a face this likely to be wrong."""
_FEWEST_TO_NAME = 3  # photos. Smaller groups are mostly strangers.


@dataclass(frozen=True)
class _Doubts:
    faces_state: object  # when they were found
    edit_state: object
    pairs: list[SamePerson]
    wrong: dict[int, float]  # by face id, the probability that it is under the wrong name


class Questions:
    """Finding doubts takes seconds in a large gallery, so they are kept between answers.

    They are found again when faces are indexed, and when edits have settled all of them.
    """

    def __init__(self, signatures: Signatures) -> None:
        self._signatures = signatures
        self._doubts: _Doubts | None = None
        self._lock = threading.Lock()

    def open(self, everyone: Sequence[Summary]) -> list[Question]:
        """Doubts come before names, so that no one has to be named twice."""
        shown = {person.id: person for person in everyone if not person.hidden}
        with self._lock, self._signatures.snapshot() as connection:
            faces_state = catalogue.state_of_faces(connection), groups.grouped_up_to(connection)
            edit_state, doubts = people.last_edit(connection), self._doubts
            current = doubts if doubts and doubts.faces_state == faces_state else None
            questions = _unsettled(connection, current, shown) if current else []
            if not current or (not questions and current.edit_state != edit_state):
                self._doubts = _Doubts(faces_state, edit_state, *self._find(connection, shown))
                questions = _unsettled(connection, self._doubts, shown)
        unnamed = (p for p in shown.values() if not p.name and p.photos >= _FEWEST_TO_NAME)
        return questions + [Question("name", [person]) for person in unnamed]

    def _find(
        self, connection: Connection, shown: Mapping[int, Summary]
    ) -> tuple[list[SamePerson], dict[int, float]]:
        model = self._signatures.model
        found = audit(model, connection, unnamed=True, min_probability=WORTH_ASKING)
        chances = sureness.chances(model, connection, [p.id for p in shown.values() if p.name])
        wrong = {face: 1 - chance for face, chance in chances.items() if 1 - chance >= WORTH_ASKING}
        return [finding for finding in found if isinstance(finding, SamePerson)], wrong


def _unsettled(
    connection: Connection, doubts: _Doubts, shown: Mapping[int, Summary]
) -> list[Question]:
    apart, weighed = people.kept_apart(connection), []
    for pair in doubts.pairs:
        ids = frozenset(person.id for person in pair.people)
        if ids <= shown.keys() and ids not in apart:
            both = sorted((shown[n] for n in ids), key=lambda p: (not p.name, -p.photos, p.id))
            photos = min(person.photos for person in both)
            weighed.append((pair.probability * photos, Question("same", both)))
    asked = {face.original: face for face in browsing.faces_by_id(connection, doubts.wrong)}
    for face in asked.values():
        person = shown.get(face.person or 0)
        if person and person.name and face.authority < Authority.USER:
            question = Question("face", [person], face.face)
            weighed.append((doubts.wrong[face.face], question))
    return [question for _, question in sorted(weighed, key=lambda pair: -pair[0])]
