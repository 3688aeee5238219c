"""After any mix of changes, interruptions and runs, results equal those of a fresh index."""

import io
import shutil
import tempfile
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path

import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

from facesearch import Gallery
from facesearch.context import Context
from facesearch.vision.workers import Workers
from indexer.database import Database
from tests.helpers import portraits, side_by_side

PLACES = st.sampled_from(
    ["a/1.jpg", "a/2.jpg", "a/in/1.jpg", "a/in/2.png", "a/z.txt", "b/1.jpg", "b/x/1.jpg"]
)


@cache
def contents():
    hopper, collins = (picture.reduce(3) for picture in portraits().values())
    files = [b"", b"text", b"\xff\xd8\xff damaged"]
    for picture in (hopper, collins, hopper.rotate(9), side_by_side(hopper, collins)):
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


def test_any_history_ends_as_a_fresh_index_does(monkeypatch, gallery):
    analyser = gallery.context.analyser
    analyse = cache(lambda content: analyser.photos([content])[0])

    def in_this_process(_, paths):  # starting workers for each of hundreds of runs takes minutes
        (done := Future()).set_result([analyse(Path(path).read_bytes()) for path in paths])
        return done

    monkeypatch.setattr(Workers, "submit", in_this_process)
    monkeypatch.setattr(Context, "analyser", analyser)
    monkeypatch.setattr("facesearch.reading._COMMIT_SECONDS", 0)
    limits = settings(max_examples=25, stateful_step_count=25, deadline=None, database=None)
    run_state_machine_as_test(seed(1)(History), settings=limits)
