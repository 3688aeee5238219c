"""What to ask the user about people, in the order of how many photos an answer should put right."""

import threading
from collections.abc import Mapping, Sequence

from facesearch.indexer import browsing, catalogue, groups, people
from facesearch.indexer.database import Connection
from facesearch.indexer.records import Authority
from facesearch.people import sureness
from facesearch.people.audit import same_people
from facesearch.results import Question, SamePerson, Summary
from facesearch.signatures import Signatures

WORTH_ASKING = 0.05
"""A pair this likely to be one person is asked about, and so is a face this likely to be wrong."""
_FEWEST_TO_NAME = 3  # photos. Smaller groups are mostly strangers.


_Weighed = list[tuple[float, Question]]  # each with the photos that it should put right


class Questions:
    """Finding doubts takes seconds in a large gallery, so they are kept between answers."""

    def __init__(self, signatures: Signatures) -> None:
        self._signatures = signatures
        self._lock = threading.Lock()
        self._faces_state: object = None  # when the doubts were found
        self._pairs: list[SamePerson] | None = None
        self._had_open_pairs = False
        # By a named person's id and number of photos: how likely some of their faces are wrong.
        self._wrong: dict[tuple[int, int], dict[int, float]] = {}

    def open(self, everyone: Sequence[Summary]) -> list[Question]:
        """Doubts come before names, so that no one has to be named twice."""
        shown = {person.id: person for person in everyone if not person.hidden}
        with self._lock, self._signatures.snapshot() as connection:
            state = catalogue.state_of_faces(connection), groups.grouped_up_to(connection)
            if state != self._faces_state:
                self._faces_state, self._pairs, self._wrong = state, None, {}
            doubts = self._about_pairs(connection, shown) + self._about_faces(connection, shown)
        doubts.sort(key=lambda doubt: -doubt[0])
        unnamed = (p for p in shown.values() if not p.name and p.photos >= _FEWEST_TO_NAME)
        return [question for _, question in doubts] + [Question("name", [p]) for p in unnamed]

    def _about_pairs(self, connection: Connection, shown: Mapping[int, Summary]) -> _Weighed:
        """They are looked for again once all are settled, since a merge can bring new ones."""
        weighed = _open_pairs(connection, self._pairs or [], shown)
        if self._pairs is None or (self._had_open_pairs and not weighed):
            self._pairs = same_people(self._signatures.model, connection, WORTH_ASKING)
            weighed = _open_pairs(connection, self._pairs, shown)
        self._had_open_pairs = bool(weighed)
        return weighed

    def _about_faces(self, connection: Connection, shown: Mapping[int, Summary]) -> _Weighed:
        named = {person.id: (person.id, person.photos) for person in shown.values() if person.name}
        self._wrong = {key: self._wrong[key] for key in named.values() if key in self._wrong}
        if changed := [person for person, key in named.items() if key not in self._wrong]:
            chances = sureness.chances(self._signatures.model, connection, changed)
            doubted = [face for face, chance in chances.items() if 1 - chance >= WORTH_ASKING]
            self._wrong |= {named[person]: {} for person in changed}
            for face, (person, _) in people.people_of(connection, doubted).items():
                self._wrong[named[person]][face] = 1 - chances[face]
        wrong = {face: chance for some in self._wrong.values() for face, chance in some.items()}
        distinct = {face.original: face for face in browsing.faces_by_id(connection, wrong)}
        return [
            (wrong[face.face], Question("face", [shown[face.person]], face.face))
            for face in distinct.values()
            if face.person and face.person in named and face.authority < Authority.USER
        ]


def _open_pairs(
    connection: Connection, pairs: Sequence[SamePerson], shown: Mapping[int, Summary]
) -> _Weighed:
    apart, weighed = people.kept_apart(connection), []
    for pair in pairs:
        ids = frozenset(person.id for person in pair.people)
        if ids <= shown.keys() and ids not in apart:
            both = sorted((shown[n] for n in ids), key=lambda p: (not p.name, -p.photos, p.id))
            photos = min(person.photos for person in both)
            weighed.append((pair.probability * photos, Question("same", both)))
    return weighed
