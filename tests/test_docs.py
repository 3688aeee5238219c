"""The docs' examples run, their links lead somewhere, and the reference is current."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from examples.demo import make_photos
from facesearch.cli.reference import reference

PROJECT = Path(__file__).parent.parent
PAGES = [PROJECT / "README.md", *sorted((PROJECT / "docs").rglob("*.md"))]
EXAMPLES = [
    pytest.param(language, code, id=f"{page.name}-{language}")
    for page in PAGES
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", page.read_text(), re.DOTALL)
    if language == "python" or code.startswith("facesearch ")
]


def lay_out_examples(folder):
    """The demo's photos, with a date, two portraits and two sets."""
    make_photos(folder)
    for source, copy in (
        ("gallery/hopper.jpg", "gallery/IMG-20190704-WA0001.jpg"),
        ("photo.jpg", "portraits/Grace Hopper.jpg"),
        ("gallery/collins.jpg", "portraits/Eileen Collins.jpg"),
        ("photo.jpg", "train/0/0.jpg"),
        ("gallery/hopper.jpg", "test/1/0.jpg"),
    ):
        (folder / copy).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(folder / source, folder / copy)


def test_the_reference_is_current():
    def outline(text):  # Typer's layout changes between its releases
        return re.findall(r"## .*|--[\w-]+|Example: .*", text)

    assert outline((PROJECT / "docs" / "commands.md").read_text()) == outline(reference())


@pytest.mark.parametrize(("language", "code"), EXAMPLES)
def test_an_example_runs(run, tmp_path, monkeypatch, capfdbinary, language, code):
    lay_out_examples(tmp_path)
    monkeypatch.chdir(tmp_path)
    if language == "python":
        exec(code, {})
        assert b"hopper.jpg" in capfdbinary.readouterr().out
        return
    for line in code.splitlines():
        outcome = run(*shlex.split(line, comments=True)[1:])
        assert outcome.status == 0, (line, outcome.err)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
