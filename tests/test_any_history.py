"""After any mix of changes, interruptions and runs, results equal those of a fresh index.

And after any mix of edits to people as well, what the user said still holds.
"""

import io
import shutil
import tempfile
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import ImageOps

from facesearch import Gallery
from facesearch.errors import PersonError
from facesearch.indexer.database import Database
from facesearch.indexer.edit import purge_history
from facesearch.indexing.workers.local import Workers
from facesearch.vision.recogniser import Recogniser
from tests.helpers import portraits, side_by_side

NUMBERS = st.integers(0, 11)
PLACES = st.sampled_from(
    ["a/1.jpg", "a/2.jpg", "a/in/1.jpg", "a/in/2.png", "a/z.txt", "b/1.jpg", "b/x/1.jpg"]
)


@cache
def contents():
    hopper, collins = (picture.reduce(3) for picture in portraits().values())
    files = [b"", b"text", b"\xff\xd8\xff damaged"]
    turned = hopper.rotate(-14), ImageOps.mirror(collins).rotate(12)
    for picture in (hopper, collins, hopper.rotate(9), side_by_side(hopper, collins), *turned):
        picture.save(buffer := io.BytesIO(), "JPEG")
        files.append(buffer.getvalue())
    return files


class Interrupted(BaseException):
    pass


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.roots = [self.home / name for name in ("a", "a/in", "b")]
        for root in self.roots:
            root.mkdir()
            (root / "anchor.jpg").write_bytes(contents()[4])  # an empty root would be offline
        self.gallery = Gallery(self.home / "db")
        self.gallery.index(*self.roots)

    def path(self, place):
        (self.home / place).parent.mkdir(exist_ok=True)
        return self.home / place

    def files(self):
        return sorted(p for p in self.home.glob("[ab]/**/*.*") if p.name != "anchor.jpg")

    @rule(place=PLACES, content=st.integers(0, 6))
    def add_or_change(self, place, content):
        self.path(place).write_bytes(contents()[content])

    @precondition(files)
    @rule(which=st.integers(0, 6), to=PLACES, action=st.sampled_from(["move", "copy", "delete"]))
    def rearrange(self, which, to, action):
        source = self.files()[which % len(self.files())]
        if action == "copy":
            self.path(to).write_bytes(source.read_bytes())
        else:
            source.replace(self.path(to)) if action == "move" else source.unlink()

    @rule(commits=st.integers(0, 7))
    def interrupt(self, commits):
        write, left = Database.write, iter(range(commits))

        def counted(database):
            if next(left, None) is None:
                raise Interrupted
            return write(database)

        with pytest.MonkeyPatch.context() as patch, suppress(Interrupted):
            patch.setattr(Database, "write", counted)
            self.gallery.index()

    @rule(which=st.integers(0, 2))
    def index_one(self, which):
        self.gallery.index(self.roots[which])

    @rule()
    def prune(self):
        self.gallery.prune()

    def teardown(self):
        with self.gallery, Gallery(self.home / "fresh") as fresh:
            fresh.index(*self.roots)
            self.gallery.index()
            assert answers(self.gallery) == answers(fresh)
        shutil.rmtree(self.home)


def answers(gallery):
    status, results = gallery.status(), gallery.query(contents()[6], top=99, min_probability=0)
    matches = [
        [(m.path, m.box, round(m.score, 2), round(m.probability, 4)) for m in r.matches]
        for r in results
    ]
    return status.photos, status.faces, status.pending, status.skipped, matches


class Edits(RuleBasedStateMachine):
    """Photos are only added, copied and moved, so every statement about a face stays testable."""

    def __init__(self):
        super().__init__()
        self.home = Path(tempfile.mkdtemp()).resolve()
        (self.home / "a").mkdir()
        for number in range(3, 9):
            (self.home / "a" / f"{number}.jpg").write_bytes(contents()[number])
        self.gallery = Gallery(self.home / "db")
        self.gallery.index(self.home / "a")
        self.earlier = []  # what had been said before each edit that can be undone
        self.faces = self.gallery.status().faces

    def said(self):
        """The names, and who each confirmed face is."""
        everyone = self.gallery.people.list()
        confirmed = {f.id: (p.id, p.name) for p in everyone for f in p.faces if f.confirmed}
        return {person.id: person.name for person in everyone if person.name}, confirmed

    def pick(self, number):
        everyone = self.gallery.people.list()
        person = everyone[number % len(everyone)]
        return person.id, [person.faces[number % len(person.faces)].id]

    def has_people(self):
        return bool(self.gallery.people.list())

    @contextmanager
    def editing(self):
        before = self.said()
        yield before[1]
        self.earlier.append(before)

    @precondition(has_people)
    @rule(who=NUMBERS, name=st.sampled_from(["Grace", "Eileen", None]))
    def name(self, who, name):
        person, _ = self.pick(who)
        with self.editing() as confirmed:
            self.gallery.people.name(person, name) if name else self.gallery.people.unname(person)
            assert self.said()[1].keys() == confirmed.keys()

    @precondition(lambda self: len(self.gallery.people.list()) > 1)
    @rule()
    def merge(self):
        with self.editing() as confirmed:
            self.gallery.people.merge(self.pick(0)[0], self.pick(1)[0])
            assert self.said()[1].keys() == confirmed.keys()

    @precondition(has_people)
    @rule(who=NUMBERS, action=st.sampled_from(["confirm", "split", "reject"]))
    def correct(self, who, action):
        person, (face,) = self.pick(who)
        with self.editing():
            getattr(self.gallery.people, action)(person, [face])
        theirs = [f.id for p in self.gallery.people.list() if p.id == person for f in p.faces]
        assert (face in theirs) == (action == "confirm")
        assert (face in self.said()[1]) == (action != "reject")

    @rule()
    def undo(self):
        if self.earlier:
            self.gallery.people.undo()
            assert self.said() == self.earlier.pop()
        else:
            with pytest.raises(PersonError, match="no edit to undo"):
                self.gallery.people.undo()

    @precondition(has_people)
    @rule(who=NUMBERS)
    def forget(self, who):
        self.faces -= self.gallery.people.forget(self.pick(who)[0])
        self.earlier.clear()

    @rule(which=NUMBERS, action=st.sampled_from(["move", "tag"]))
    def change_a_file_and_index(self, which, action):
        photos, before = sorted((self.home / "a").iterdir()), self.said()
        photo = photos[which % len(photos)]
        if action == "move":
            photo.rename(photo.with_stem(photo.stem + "x"))
        else:
            photo.write_bytes(with_comment(photo.read_bytes()))
        self.gallery.index()
        after = self.said()
        assert after[0] == before[0] and sorted(after[1].values()) == sorted(before[1].values())
        if action == "tag":
            self.gallery.prune()
            self.restart_history()

    def restart_history(self):
        """A rewritten file's faces have new ids, so earlier states cannot be compared by id."""
        with self.gallery._database.write() as connection:
            purge_history(connection)
        self.earlier.clear()

    @rule()
    def restart(self):
        self.gallery.close()
        self.gallery = Gallery(self.home / "db")

    @invariant()
    def no_forgotten_face_returns(self):
        assert self.gallery.status().faces == self.faces

    def teardown(self):
        self.gallery.close()
        shutil.rmtree(self.home)


def with_comment(jpeg):
    return jpeg[:2] + b"\xff\xfe\x00\x05tag" + jpeg[2:]


@pytest.mark.parametrize("machine", [History, Edits])
def test_any_history(monkeypatch, gallery, machine):
    analyser = gallery._recogniser.analyser
    analyse = cache(lambda content: analyser.photos([content])[0])

    def in_this_process(_, paths):  # starting workers for each of hundreds of runs takes minutes
        (done := Future()).set_result([analyse(Path(path).read_bytes()) for path in paths])
        return done

    monkeypatch.setattr(Workers, "submit", in_this_process)
    monkeypatch.setattr(Recogniser, "analyser", analyser)
    monkeypatch.setattr("facesearch.indexing.analyse._COMMIT_SECONDS", 0)
    limits = settings(max_examples=25, stateful_step_count=25, deadline=None, database=None)
    run_state_machine_as_test(seed(1)(machine), settings=limits)
