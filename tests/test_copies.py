"""What is and is not called a copy, and which is kept."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps
from skimage import data

from benchmarks.edits import caption, screenshot
from facesearch.duplicates.candidates import Collection
from tests.helpers import tree


def report(run, *arguments):
    """By the keeper's name, each copy's kind, with a star if it is removable."""
    return {
        Path(group["keep"]).name: {
            Path(c["path"]).name: c["kind"] + "*" * c["removable"] for c in group["copies"]
        }
        for group in run.json("dedupe", *arguments)
    }


@pytest.fixture(params=["face", "no face"])
def picture(request, collins):
    return (
        collins.crop((0, 0, 512, 432))
        if request.param == "face"
        else Image.fromarray(data.coffee())
    )


def save(picture, path, **options):
    picture.save(path, **{"quality": 88} | options)
    return Image.open(path).convert("RGB")


def test_each_kind_of_copy_is_found_and_the_original_kept(run, folder, picture):
    original = save(picture, folder / "original.jpg")
    width, height, rng = *original.size, np.random.default_rng(0)
    resaved = {
        "half.jpg": original.resize((width // 2, height // 2)),
        "larger.jpg": original.resize((width * 2, height * 2)),
        "heavier.png": original,
        "other.webp": original,
        "turned.jpg": original.transpose(Image.Transpose.ROTATE_90),
    }
    edited = {
        "crop.jpg": original.crop((width // 10, 0, width * 17 // 20, height * 3 // 4)),
        "mirror.jpg": ImageOps.mirror(original),
        "tilt.jpg": original.rotate(7, Image.Resampling.BICUBIC),
        "bright.jpg": ImageEnhance.Brightness(original).enhance(1.25),
        "grey.jpg": original.convert("L"),
        "frame.jpg": ImageOps.expand(original, 40, "white"),
        "caption.jpg": caption(original, rng),
        "screen.png": screenshot(original, rng),
    }
    for name, version in (resaved | edited).items():
        save(version, folder / name)
    save(original, folder / "rough.jpg", quality=35)
    save(original, folder / "finer.jpg", quality=98)
    shutil.copy(folder / "original.jpg", folder / "original copy.jpg")
    os.utime(folder / "original.jpg")  # the newest, so that age cannot decide
    before = tree(folder)
    expected = dict.fromkeys([*resaved, "finer.jpg"], "resaved") | dict.fromkeys(edited, "edited")
    expected |= dict.fromkeys(["half.jpg", "rough.jpg"], "resaved*")
    assert report(run, folder) == {"original.jpg": expected | {"original copy.jpg": "identical*"}}
    assert tree(folder) == before


def test_published_versions_of_one_photo_form_one_group(run, real):
    ((keeper, copies),) = report(run, real / "copies").items()
    assert keeper == "aaa-orig.jpg" and len(copies) >= 12
    assert (
        copies["bridge-5-flipx.jpg"]
        == copies["high-contrast.jpg"]
        == copies["blur-a-lot.jpg"]
        == "edited"
    )
    assert copies["shrink-a-little.jpg"].startswith("resaved")


def test_different_shots_of_the_same_people_are_not_copies(run, real):
    assert report(run, real / "people", real / "strangers", real / "groups") == {}


def test_portraits_of_two_people_are_known_apart_without_their_pixels():
    faces = np.eye(3)[[0, 1, 0, 2, 1, 2]]
    spreads = np.array([40, 40, 40, 8, 40, 40])[:, None, None]
    # The fourth photo's face is tiny, the fifth has two faces, and the sixth has none.
    owners, landmarks = np.array([0, 1, 2, 3, 4, 4]), spreads * np.eye(5, 2)
    photos = Collection(np.zeros(6), np.full((6, 2), 200), owners, faces, landmarks, 0.8)
    apart = photos.show_two_people(np.zeros(5, int), np.arange(1, 6))
    assert apart.tolist() == [True, False, False, False, False]


def test_closed_eyes_and_moved_things_make_different_photos(run, folder, collins):
    save(collins, folder / "open.jpg")
    blink, moved = collins.copy(), collins.copy()
    for x in (193, 236):
        blink.paste(collins.crop((x, 112, x + 22, 122)), (x, 97))
    moved.paste(collins.crop((140, 340, 200, 400)), (148, 340))
    save(blink, folder / "blink.jpg")
    save(moved, folder / "moved.jpg")
    assert report(run, folder) == {}


def test_a_small_difference_in_a_large_photo_is_seen(run, folder, collins):
    large = Image.fromarray(data.coffee()).resize((3600, 2400))
    for name, shift in (("open", 0), ("blink", 15)):
        face = collins.copy()
        face.paste(collins.crop((193, 97 + shift, 258, 107 + shift)), (193, 97))
        large.paste(face, (900, 900))
        save(large, folder / f"{name}.jpg")
    assert report(run, folder) == {}


def dated(moment):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = moment
    return exif


def test_frames_of_a_still_scene_are_not_copies(run, folder, collins):
    rng, scene = np.random.default_rng(0), np.asarray(collins)
    for n, window in enumerate((scene[:500, :500], scene[5:505, 9:509])):
        save(Image.fromarray(window), folder / f"handheld{n}.jpg")
    for n in range(2):
        noisy = (data.coffee() + rng.normal(0, 4, data.coffee().shape)).clip(0, 255)
        save(Image.fromarray(noisy.astype(np.uint8)), folder / f"tripod{n}.jpg", quality=96)
        save(
            Image.fromarray(data.chelsea()),
            folder / f"timed{n}.jpg",
            exif=dated(f"2020:01:01 10:00:0{n}"),
        )
    assert report(run, folder) == {}


def test_blank_dark_and_transparent_pictures_and_documents_are_not_copies(run, folder, collins):
    for n in range(2):
        Image.new("RGB", (300 + n * 300, 200 + n * 200), "white").save(folder / f"blank{n}.png")
        save(
            ImageEnhance.Brightness(collins).enhance(0.04), folder / f"dark{n}.jpg", quality=80 + n
        )
        logo = Image.new("RGBA", (600, 600))
        logo.paste(collins.reduce(2), (0, 0))
        ImageDraw.Draw(logo).text((300, 400), "AB"[n], "white", font_size=90)
        logo.save(folder / f"logo{n}.png")
        page = Image.new("RGB", (600, 400), "white")
        lines = "\n".join(
            f"Line {k} of the bill comes to {k * 7 + n * (k == 5)}" for k in range(12)
        )
        ImageDraw.Draw(page).text((20, 20), lines, "black", font_size=22)
        page.save(folder / f"bill{n}.png")
    assert report(run, folder) == {}


def test_groups_do_not_chain(run, folder):
    scene = Image.fromarray(data.coffee())
    for n, box in enumerate(
        [(0, 0, 600, 400), (0, 0, 450, 320), (0, 0, 340, 250), (0, 0, 260, 190)]
    ):
        save(scene.crop(box), folder / f"{n}.jpg")
    assert report(run, folder) == {"0.jpg": {"1.jpg": "edited", "2.jpg": "edited"}}


def test_links_are_one_file_and_never_the_keeper(run, two):
    os.link(two / "hopper.jpg", two / "hard.jpg")
    (two / "a.jpg").symlink_to("hopper.jpg")
    assert report(run, two) == {}
    shutil.copy(two / "collins.jpg", two / "target.jpg")
    (two / "b.jpg").symlink_to("target.jpg")
    assert report(run, two) == {"target.jpg": {"collins.jpg": "identical*"}}


def test_keep_protects_a_folder_and_other_folders_are_left_out(run, two, tmp_path):
    for name in ("safe", "other"):
        (tmp_path / name).mkdir()
        for n in range(2):
            shutil.copy(two / "hopper.jpg", tmp_path / name / f"{name}{n}.jpg")
    run.index(tmp_path / "other")
    expected = {"safe0.jpg": {"safe1.jpg": "identical", "hopper.jpg": "identical*"}}
    assert report(run, two, "--keep", tmp_path / "safe") == expected
    assert run("dedupe", two, "--keep", tmp_path / "typo", "--apply").refused("typo")


def test_a_thousand_copies_and_their_sheet(run, folder, hopper, tmp_path):
    hopper.reduce(6).save(folder / "<b>.jpg")
    for n in range(1000):
        shutil.copy(folder / "<b>.jpg", folder / f"{n} copy.jpg")
    (group,) = run.json("dedupe", folder, "--html", tmp_path / "page.html")
    assert group["frees"] == 1000 * group["size"]
    page = (tmp_path / "page.html").read_text()
    assert len(re.findall("<b>Move</b>", page)) == 1000 and "&lt;b&gt;.jpg" in page
