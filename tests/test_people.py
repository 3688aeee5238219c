"""Naming, correcting, identifying and forgetting, through the command line."""

import csv
import io
import os
import shutil
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

import faiss
import pytest
from PIL import Image

from benchmarks.people import bcubed
from tests.helpers import copy_people, side_by_side


@pytest.fixture
def three(run, real, folder):
    """Three people with six photos each, named from their folders."""
    people = copy_people(real, folder, 6)[3:]
    for other in {*folder.iterdir()} - {*people}:
        shutil.rmtree(other)
    run.index(folder, "--names-from-folders")
    return people


@pytest.fixture
def named(run, two, asked, hopper, collins):
    side_by_side(hopper, collins).save(two / "both.jpg")
    run.index(two)
    run.json("people", "name", asked, "Grace Hopper")
    run.json("people", "name", two / "collins.jpg", "Eileen")
    return two


def everyone(run):
    return {
        p["id"]: (p["name"], sorted(f["id"] for f in p["faces"]))
        for p in run.json("people", "list")
    }


def find(run, *names):
    return [os.path.basename(line["path"]) for line in run.json("find", *names)]


def test_real_people_are_grouped_and_keep_their_ids_as_photos_come(run, real):
    run.index(real / "people", real / "strangers", "--exclude", "*_0001.jpg")
    before = everyone(run)
    run.index("--reset-excludes")
    after, listed = everyone(run), run.json("people", "list")
    assert all({*faces} <= {*after[person][1]} for person, (_, faces) in before.items())
    assert [p["photos"] for p in listed] == sorted((p["photos"] for p in listed), reverse=True)
    central = [
        (f, p["id"])
        for p in listed
        for f in p["faces"]
        if abs(f["box"][0] + f["box"][2] / 2 - 125) < 25
    ]
    groups = {face["path"]: person for face, person in central}
    paths = [*(real / "people").rglob("*.jpg"), *(real / "strangers").iterdir()]
    scores = bcubed(
        [path.stem[:-5] for path in paths], [groups.get(str(path), 0) for path in paths]
    )
    assert scores["BCubed F"] > 0.88 and scores["pair precision"] > 0.98


def test_find_lists_the_photos_of_all_the_names_in_any_case_or_form(run, named, asked):
    assert find(run, "grace_hopper") == ["both.jpg", "hopper.jpg"]
    assert run("find", "GRACE  HOPPER", "eileen").out == f"{named / 'both.jpg'}\n"
    run.json("people", "name", "Eileen", "Zoë Straße")
    assert find(run, unicodedata.normalize("NFD", "ZOË STRASSE")) == ["both.jpg", "collins.jpg"]
    assert [line["person"] for line in run.json("query", named / "both.jpg")] == [
        "Grace Hopper",
        "Zoë Straße",
    ]
    (named / "both.jpg").unlink()
    assert run("find", "Grace Hopper", "Zoë Straße").status == 1


def test_find_gives_a_pipe_the_paths_own_bytes(run, named):
    (named / "hopper.jpg").rename(odd := named / os.fsdecode(b"\xe9\n.jpg"))
    run.index()
    assert os.fsencode(odd) in run("find", "Grace Hopper", "-0").raw.split(b"\0")
    assert len(run("find", "Grace Hopper").raw.splitlines()) == 2


def test_unknown_people_get_the_nearest_names(run, named):
    assert run("find", "Grace Hoper").refused("Grace Hopper")
    assert run("people", "show", 99).refused("99", "Eileen")
    assert run("people", "name", "Eileen", " ").refused("empty")
    assert run("people", "name", named / "both.jpg", "X").refused("2 faces")
    assert run("people", "name", named / "hopper.jpg", "X").refused("already Grace Hopper")
    assert run("people", "split", "Eileen", 10**30).refused("no face has")
    assert run("people", "merge", "Eileen", "eileen").refused("two different")
    grace, eileen = (
        run.json("people", "show", name)[0]["id"] for name in ("Grace Hopper", "Eileen")
    )
    run.json("people", "name", "Eileen", grace)
    assert run("people", "forget", grace).refused("both an id and a name", f"#{eileen}")


def test_naming_onto_a_name_merges_with_no_face_lost(run, named):
    faces = sorted(face for _, ids in everyone(run).values() for face in ids)
    run.json("people", "name", "Eileen", "grace hopper")
    assert list(everyone(run).values()) == [("Grace Hopper", faces)]


def test_corrections_touch_no_one_else_and_outlast_every_change(run, three, folder):
    before = everyone(run)
    (a, (_, a_faces)), (b, (b_name, b_faces)), (c, _) = [(k, v) for k, v in before.items() if v[0]]
    (new,) = run.json("people", "split", a, *a_faces[:2], "--name", "Twin")
    assert everyone(run) == before | {
        a: (before[a][0], a_faces[2:]),
        new["id"]: ("Twin", a_faces[:2]),
    }
    run.json("people", "merge", b, c)
    corrected = everyone(run)
    assert corrected[b] == (b_name, sorted(b_faces + before[c][1])) and c not in corrected

    for person in three:
        next(person.iterdir()).rename(person / "renamed.jpg")
        Image.open(person / "renamed.jpg").rotate(8).save(person / "new.jpg")
    run.index()
    after = everyone(run)
    assert all({*faces} <= {*after[person][1]} for person, (_, faces) in corrected.items())
    assert len(after[b][1]) == len(corrected[b][1]) + 2 and c not in after


def test_names_survive_an_edit_in_place(run, named, hopper):
    (named / "both.jpg").unlink()
    run.json("prune")
    run.json("people", "name", named / "hopper.jpg", "Grace Hopper")
    hopper.crop((30, 30, 500, 500)).save(named / "hopper.jpg", comment="tagged elsewhere")
    run.json("prune")
    (person,) = run.json("people", "show", "Grace Hopper")
    assert [face["confirmed"] for face in person["faces"]] == [True]


def test_a_folder_names_the_face_that_recurs_and_not_bystanders(run, three, real, folder, collins):
    photos = sorted(three[0].iterdir())
    side_by_side(collins.resize((700, 700)), Image.open(photos[0])).save(three[0] / "party.jpg")
    collins.save(three[0] / "someone else.jpg")
    run.index()
    (person,) = run.json("people", "show", three[0].name)
    boxes = {Path(face["path"]).name: face["box"] for face in person["faces"]}
    assert sorted(boxes) == sorted(["party.jpg", *(photo.name for photo in photos)])
    assert boxes["party.jpg"][0] > 700
    assert [line["person"] for line in run.json("query", three[0] / "party.jpg")][:2] == [
        None,
        three[0].name,
    ]


def test_held_back_photos_are_identified_and_strangers_are_not(gallery, real):
    firsts = [min(person.iterdir()) for person in sorted((real / "people").iterdir())]
    gallery.index(real / "people", exclude=[str(p) for p in firsts], names_from_folders=True)
    said = [{result.person for result in gallery.query(path)} - {None} for path in firsts]
    assert sum(names == {path.parent.name} for names, path in zip(said, firsts, strict=True)) >= 52
    assert (
        sum(r.person is not None for p in (real / "strangers").iterdir() for r in gallery.query(p))
        <= 4
    )


def test_same_person_pools_the_face_that_recurs(run, named, asked):
    (line,) = run.json("query", "--same-person", named / "both.jpg", asked)
    assert (line["face"], line["person"], len(line["matches"])) == (1, "Grace Hopper", 2)


def test_duplicates_finds_split_folders_and_misfiled_faces(run, real, folder):
    people = copy_people(real, folder, 8)
    (folder / "Alias").mkdir()
    for photo in sorted(people[3].iterdir())[:3]:
        photo.rename(folder / "Alias" / photo.name)
    stray = min(people[5].iterdir()).rename(people[2] / "stray.jpg")
    run.index(folder, "--names-from-folders")
    found = run.json("people", "duplicates")
    same = [{p["name"] for p in one["people"]} for one in found if one["kind"] == "same person"]
    assert same == [{"Alias", people[3].name}]
    misfiled = next(one for one in found if one["kind"] == "misfiled")
    assert misfiled["face"]["path"] == str(stray)
    assert (misfiled["filed_under"]["name"], misfiled["looks_like"]["name"]) == (
        people[2].name,
        people[5].name,
    )
    assert "same person" in run("people", "duplicates").out


@pytest.mark.parametrize("name", ["=HYPERLINK(1)", "+1", "-1", "@SUM(A1)", 'a";=1+1'])
def test_a_name_stays_text_in_a_spreadsheet(run, named, name):
    run.json("people", "show", "Eileen")
    assert run("people", "name", "--", "Eileen", name).status == 0
    rows = list(csv.DictReader(io.StringIO(run("people", "export").out)))
    assert {row["name"] for row in rows} == {"Grace Hopper", "'" * (name[0] != "a") + name}
    assert name in {line["name"] for line in run("people", "export", "--format", "json").lines}


def test_forget_leaves_no_byte_and_the_person_does_not_return(
    run, named, asked, db, gallery, hopper
):
    gallery.query(asked)  # an open gallery keeps the journal on disk
    query = """SELECT signature, jpeg FROM faces JOIN crops ON crops.face_id = faces.id
        JOIN members ON members.face_id = faces.id JOIN people ON people.id = person_id
        WHERE name LIKE 'G%'"""
    with closing(sqlite3.connect(db / "gallery.sqlite")) as connection:
        rows = connection.execute(query).fetchall()
    keys = faiss.downcast_index(gallery._signatures.vectors._index.index).reconstruct_n()
    secrets = [b"Grace", b"grace", *(s[:40] for s, _ in rows), *(jpeg[700:740] for _, jpeg in rows)]
    secrets += [key.tobytes()[:40] for key in keys[[0, -1]]]

    def traces():
        stored = b"".join(file.read_bytes() for file in db.iterdir())
        return sum(secret in stored for secret in secrets)

    assert traces() == len(secrets) == 8
    assert run.json("people", "forget", "Grace Hopper") == [{"faces": 2}]
    assert traces() == 0
    assert gallery.query(asked)[0].matches == []
    hopper.save(named / "hopper.jpg", comment="tagged elsewhere")
    run.index()
    run.json("remove", named)
    assert run.index(named)["faces"] == 2
    assert (run.found(asked), traces()) == ([], 0)
