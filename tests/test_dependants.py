"""A copy is removable only if nothing else depends on it being there."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from facesearch.duplicates import holding
from tests.helpers import bind_mount, tree
from tests.test_copies import dated, report
from tests.test_proof import removable, xmp
from tests.test_removal import visible

LONG = "Screenshot_20230102-101112_Some Messenger App Name"


def place(photo, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(photo, path)
    return path


@pytest.fixture
def photo(folder, hopper):
    """The oldest, and so the keeper."""
    hopper.reduce(3).save(path := folder / "photo.jpg", exif=dated("2019:07:04 12:00:00"))
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize(
    ("originals", "previews"),
    [
        ("P.photoslibrary/originals/0", "P.photoslibrary/resources/derivatives/masters/0"),
        ("P.photolibrary/Masters/2012", "P.photolibrary/Thumbnails/2012"),
        ("iPhoto Library/Originals/2006", "iPhoto Library/Data/2006"),
        ("A.aplibrary/Masters/2012", "A.aplibrary/Previews/2012"),
        (f"L.lrlibrary/{'a0' * 16}/originals/2020", f"L.lrlibrary/{'a0' * 16}/previews"),
        ("C.cocatalog/Originals/2020", "C.cocatalog/Cache/Previews"),
    ],
)
def test_a_managed_library_is_only_read(run, folder, photo, originals, previews):
    original = place(photo, folder / originals / "a.jpg")
    place(photo, folder / previews / "b.jpg")
    before = tree(library := folder / originals.split("/")[0])
    run.index(folder)
    assert run.found(photo) == ["a.jpg", "photo.jpg"]
    run.json("people", "name", photo, "Grace")
    assert "manages" in run("people", "export", "--format", "xmp").err
    assert "manages" in run("dedupe", "--apply").out
    assert run("dedupe", "--html", original.with_suffix(".html")).refused("manages")
    assert tree(library) == before and photo.exists()


def test_a_library_is_known_through_a_link_to_its_inside(run, folder, photo, tmp_path):
    (folder / "view").symlink_to(place(photo, tmp_path / "P.photoslibrary/originals/a.jpg").parent)
    assert report(run, folder) == {"photo.jpg": {"a.jpg": "identical"}}


def test_a_capture_one_session_keeps_its_files(run, folder, photo):
    place(photo, folder / "Shoot/Capture/a.jpg")
    place(photo, folder / "Shoot/Capture/CaptureOne/Cache/Proxies/b.jpg")
    (folder / "Shoot/Shoot.cosessiondb").touch()
    assert report(run, folder) == {"photo.jpg": {"a.jpg": "identical"}}


def test_a_lightroom_catalog_keeps_the_folders_that_it_lists(run, folder, photo, tmp_path):
    place(photo, folder / "2019/a.jpg")
    place(photo, folder / "other/b.jpg")
    (tmp_path / "Lightroom").mkdir()
    with closing(sqlite3.connect(tmp_path / "Lightroom/Catalog.lrcat")) as catalog, catalog:
        catalog.executescript("""
            CREATE TABLE AgLibraryRootFolder (id_local, absolutePath, relativePathFromCatalog);
            CREATE TABLE AgLibraryFolder (rootFolder, pathFromRoot);
            INSERT INTO AgLibraryRootFolder VALUES (1, 'Q:/Pictures/', '../photos/');
            INSERT INTO AgLibraryFolder VALUES (1, '2019/');
        """)
    assert removable(run, folder) == ["b.jpg"]
    (folder / "other/Damaged.lrcat").write_text("not a database")
    assert removable(run, folder) == []


@pytest.mark.parametrize(
    ("name", "companion"),
    [
        *(("a.jpg", f"a{end}") for end in (".xmp", ".jpg.xmp", ".MOV", ".CR2", ".AAE", ".new")),
        ("a.jpg", "A_3.mov"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a.jpg", "a.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        ("a-edited.jpg", "a.jpg.json"),
        ("a.MP.jpg", "a.MP"),
        (f"{LONG[:47]}.jpg", f"{LONG[:46]}.json"),
    ],
)
def test_a_copy_stays_with_a_companion_that_says_more(run, folder, photo, name, companion):
    place(photo, folder / "more" / name).with_name(companion).write_text("belongs to it")
    place(photo, folder / "more" / "ab.jpg")
    assert report(run, folder) == {"photo.jpg": {name: "identical", "ab.jpg": "identical*"}}


@pytest.mark.parametrize("name", ["a.png.xmp", "a.jpg(1).json", "a1.mov", "a b.txt"])
def test_another_photos_companion_holds_nothing_back(run, folder, photo, name):
    place(photo, folder / "more/a.jpg").with_name(name).write_text("another's")
    run.json("dedupe", folder, "--apply")
    assert visible(folder) == [name, "photo.jpg"]


def test_companions_that_say_nothing_new_go_with_their_copy(run, folder, photo):
    copy = place(photo, folder / "backup/a.jpg")
    for file in (photo, copy):
        file.with_suffix(".mov").write_text("live")
    photo.with_suffix(".xmp").write_bytes(xmp(b"Gran"))
    copy.with_suffix(".xmp").write_bytes(b"<a>%s</a>" % xmp(b"Gran"))
    before = tree(folder)
    assert "a.mov" in run("dedupe", folder, "--apply").out
    assert visible(folder) == ["photo.jpg", "photo.mov", "photo.xmp"]
    photo.with_suffix(".mov").rename(folder / "away")
    assert run("dedupe", "--empty-holding").refused("a.mov", "now lacks")
    (folder / "away").rename(photo.with_suffix(".mov"))
    run.json("dedupe", "--undo")
    assert tree(folder) == before


def test_a_companion_of_two_photos_keeps_both(run, folder, photo, collins):
    copy = place(photo, folder / "backup/a.jpg")
    collins.save(copy.with_suffix(".png"))
    for file in (photo, copy):
        file.with_suffix(".mov").write_text("live")
    assert removable(run, folder) == [] and "shares a live video" in run("dedupe").out


def test_a_companion_that_arrives_after_the_report_is_seen(gallery, folder, photo):
    copy = place(photo, folder / "a.jpg")
    groups = gallery.duplicates.find(folder)
    copy.with_suffix(".xmp").write_bytes(xmp(b"new"))
    assert gallery.duplicates.apply(groups).files == []


@pytest.mark.parametrize(
    ("fields", "goes"),
    [
        ({"description": "", "imageViews": "7", "geoData": {"latitude": 0, "longitude": 0}}, True),
        ({"photoTakenTime": {"timestamp": "1562234400"}}, True),  # two hours from EXIF's
        ({"photoTakenTime": {"timestamp": "1462234400"}}, False),
        ({"geoData": {"latitude": 51.5, "longitude": 0}}, False),
        ({"description": "Gran"}, False),
        ({"people": [{"name": "Gran"}]}, False),
        ({"favorited": True}, False),
    ],
)
def test_a_takeout_export_is_cleared_against_a_sorted_library(run, folder, photo, fields, goes):
    exported = place(photo, folder / "download/a.jpg")
    os.utime(exported, (1, 1))
    exported.with_suffix(".jpg.json").write_text(json.dumps({"title": "a.jpg", **fields}))
    run.json("dedupe", folder, "--apply")
    assert run("dedupe", "--empty-holding").status == 0
    assert visible(folder) == ["a.jpg", "a.jpg.json"] * (not goes) + ["photo.jpg"]


def test_a_librarys_smaller_copy_does_not_go_for_an_export(run, folder, hopper):
    (folder / "Takeout").mkdir()
    hopper.save(folder / "Takeout/large.png")
    hopper.reduce(2).save(folder / "small.jpg")
    assert removable(run, folder) == []
    assert removable(run, folder, "--keep", folder / "Takeout") == ["small.jpg"]


def test_our_own_sidecars_pin_nothing(run, folder, photo):
    place(photo, folder / "a.jpg")
    run.index(folder)
    run.json("people", "name", photo, "Grace")
    run.json("people", "export", "--format", "xmp")
    (folder / "photo.jpg.xmp").unlink()
    run.json("dedupe", "--apply")
    assert visible(folder) == ["photo.jpg"]
    run.json("dedupe", "--undo")
    sidecar = folder / "a.jpg.xmp"
    sidecar.write_text(sidecar.read_text().replace("Grace", "Corrected elsewhere"))
    assert removable(run) == []


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="this system has no extended attributes")
def test_a_tag_in_the_file_system_keeps_a_copy(run, folder, photo):
    os.setxattr(place(photo, folder / "a.jpg"), "user.xdg.tags", b"family")
    assert removable(run, folder) == []


@pytest.mark.parametrize("mounted", ["", "inner"])
def test_a_keep_folder_is_known_by_any_path(run, folder, photo, tmp_path, mounted):
    place(photo, folder / "inner/a.jpg")
    with bind_mount(folder / mounted, tmp_path / "view") as view:
        assert run("dedupe", view, "--keep", folder, "--apply").status == 0
    assert visible(folder) == ["a.jpg", "photo.jpg"] and not (folder / holding.NAME).exists()
