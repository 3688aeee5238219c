"""Looking at photos, searching, and taking photos out, on the page."""

import base64
import re
import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.films import write_video
from facesearch import Gallery
from tests.browsing import (
    MARKUP,
    cells,
    follow,
    look,
    pick_folder,
    press,
    question,
    told,
    until,
)
from tests.helpers import fill_disk, serving, side_by_side, small_disk
from tests.test_formats import heif
from tests.test_video import scene

SCENERY = 150


@pytest.fixture(scope="module")
def album(tmp_path_factory, hopper, collins):
    """Hopper in 2021, 2020 and two videos, both women in 2019, Collins in 2018, and scenery."""
    home = tmp_path_factory.mktemp("album")
    for name in ("a", "b", "scenery"):
        (home / "photos" / name).mkdir(parents=True)
    folder, rng = home / "photos", np.random.default_rng(0)
    hopper.save(folder / "a" / "IMG_20210301_120000.jpg")
    (folder / "a" / f"IMG_20200301_120000 {MARKUP}.heic").write_bytes(heif(hopper.rotate(10)))
    side_by_side(collins, hopper).save(folder / "b" / "IMG_20190704_120000.jpg")
    collins.save(folder / "b" / "IMG_20180301_120000.jpg")
    frames = [scene()] * 30 + [scene(hopper)] * 30
    write_video(folder / "VID_20170301_120000.webm", frames, "libvpx-vp9")
    write_video(folder / "VID_20160301_120000.avi", frames, "mpeg4")
    for number in range(SCENERY):
        colours = Image.fromarray(rng.integers(256, size=(2, 2, 3), dtype=np.uint8))
        colours.resize((96, 64)).save(folder / "scenery" / f"IMG_20100301_120000_{number:03}.png")
    with serving(home / "db", folder) as address:
        with Gallery(home / "db") as gallery:
            gallery.people.name_from(hopper, "Grace Hopper")
            gallery.people.name_from(collins, "Eileen Collins")
        yield address, folder


def title(page):
    return page.locator(".viewer h2").first


def note(page):
    return page.locator(".heading p")


def test_the_viewer_steps_zooms_and_keeps_the_place(page, album):
    page.goto(album[0])
    expect(note(page)).to_have_text(f"{SCENERY + 4} photos and 2 videos")
    assert cells(page).count() < SCENERY / 2
    look(page, "photos")
    cells(page).first.focus()
    page.keyboard.press("Enter")
    expect(page.locator(".panel")).to_contain_text("1 March 2021")
    page.keyboard.press("ArrowRight")
    expect(title(page)).to_contain_text(MARKUP)
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 512)
    page.mouse.move(500, 400)
    page.mouse.down()
    page.mouse.move(300, 410, steps=3)
    page.mouse.up()
    expect(page.locator(".face-row")).to_contain_text(["Eileen Collins", "Grace Hopper"])
    look(page, "viewer")
    fitted = page.locator(".frame").bounding_box()["width"]
    page.keyboard.press("+")
    until(page, f"document.querySelector('.frame').getBoundingClientRect().width > {1.5 * fitted}")
    page.reload()
    expect(title(page)).to_have_text("IMG_20190704_120000.jpg")
    page.go_back()
    expect(page.locator(".viewer")).to_have_count(0)

    page.get_by_label("Go to a year").select_option(label="2010")
    expect(page.get_by_role("heading", name="March 2010")).to_be_in_viewport()
    page.locator("[data-home]").focus()
    page.keyboard.press("End")
    last = page.get_by_role("link", name=f"Photo {SCENERY}, March 2010")
    expect(last).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("ArrowLeft")
    expect(title(page)).to_contain_text("_001.png")
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name=f"Photo {SCENERY - 1}, March 2010")).to_be_focused()
    follow(page, "Library")
    page.go_back()
    expect(last).to_be_in_viewport()
    expect(page.locator("[data-home]")).to_be_focused()
    page.reload()
    expect(last).to_be_in_viewport()


def test_an_arrow_key_outlasts_the_closing_of_the_viewer(page, album):
    page.goto(album[0])
    cells(page).first.press("Enter")
    expect(title(page)).to_be_visible()
    page.evaluate("""() => {
        window.heldFrames = [];
        window.requestAnimationFrame = (act) => heldFrames.push(act);
        window.cancelAnimationFrame = (number) => delete heldFrames[number - 1];
    }""")
    page.keyboard.press("Escape")
    expect(cells(page).first).to_be_focused()
    page.keyboard.press("ArrowRight")
    expect(cells(page).nth(1)).to_be_focused()
    page.evaluate("heldFrames.forEach((act) => act())")
    page.keyboard.press("ArrowRight")
    expect(cells(page).nth(2)).to_be_focused()


def test_filters_and_videos(page, album):
    page.goto(album[0])
    press(page, "Filter")
    page.get_by_label("With a person").fill("hop")
    page.get_by_role("option", name="Grace Hopper").click()
    expect(note(page)).to_have_text("3 photos and 2 videos")
    for key in ("End", "ArrowUp", "Enter"):
        page.locator("[data-home]").press(key)
    until(page, "document.querySelector('video')?.currentTime >= 3")
    look(page, "video")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text(re.compile("a still at 0:0[345]"))).to_be_visible()
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 480)
    page.keyboard.press("Escape")
    page.get_by_label("No one else", exact=True).click()
    expect(note(page)).to_have_text("2 photos and 2 videos")
    page.get_by_label("From", exact=True).fill("2020")
    page.keyboard.press("Enter")
    expect(note(page)).to_have_text("2 photos")
    look(page, "filters")
    page.get_by_label("To", exact=True).fill("last year")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("is not a date")

    follow(page, "Photos")
    press(page, "In a folder…")
    pick_folder(page, album[1] / "b")
    expect(question(page)).to_have_count(0)  # Until it closes, the dialog takes what is typed.
    page.get_by_label("Without a person").fill("grace")
    expect(page.get_by_role("option", name="Grace Hopper")).to_be_visible()
    page.keyboard.press("Enter")
    page.reload()
    expect(cells(page)).to_have_accessible_name("Photo 1, 2018")


def test_a_failed_request_can_be_tried_again(page, album):
    page.route("**/api/photos?*", lambda route: route.abort(), times=1)
    page.goto(album[0])
    press(page, "Try again")
    expect(cells(page).first).to_be_visible()


def test_search_by_photo_clipboard_face_and_name(page, album, hopper, collins, asked, tmp_path):
    side_by_side(collins.reduce(2), hopper).save(both := tmp_path / "both.png")
    collins.save(portrait := tmp_path / "collins.png")
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("hello")
    page.goto(album[0] + "#/search")
    expect(page.get_by_role("link", name="Grace Hopper")).to_be_visible()
    look(page, "search-start")
    picker, heading = page.locator("input[type=file]").first, page.locator("h1")
    picker.set_input_files([tmp_path / "a.txt", tmp_path / "b.txt", both])
    expect(heading).to_have_text("Grace Hopper")
    expect(page.get_by_role("alert")).to_contain_text(["a.txt", "b.txt"])
    for _ in range(2):
        press(page, "Dismiss")
    follow(page, "Face 1")
    expect(heading).to_have_text("Eileen Collins")
    page.go_back()
    expect(cells(page)).to_have_count(5)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate(
        """async (data) => {
          const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
          const picture = new Blob([bytes], { type: "image/png" });
          await navigator.clipboard.write([new ClipboardItem({ "image/png": picture })]);
        }""",
        base64.b64encode(portrait.read_bytes()).decode(),
    )
    page.keyboard.press("ControlOrMeta+v")
    # The portrait says who in the group is meant.
    expect(page.locator(".example")).to_have_count(2)
    expect(heading).to_have_text("Eileen Collins")
    page.reload()
    expect(cells(page)).to_have_count(2)
    look(page, "search")

    def drop(path):
        session = page.context.new_cdp_session(page)
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            session.send(
                "Input.dispatchDragEvent", {"type": step, "x": 600, "y": 500, "data": data}
            )

    drop(asked)
    expect(heading).to_have_text("Grace Hopper")
    expect(page.locator(".example")).to_have_count(1)
    drop(album[1])
    told(page, "To add it to the library")

    page.get_by_label("Search by name").fill("collins eil")
    page.get_by_role("option").click()
    expect(heading).to_have_text("Eileen Collins")
    cells(page).first.click()
    page.get_by_role("link", name="Search for this face").last.click()
    expect(heading).to_have_text("Grace Hopper")


def test_originals_come_out_as_a_zip_and_into_a_folder(page, album, tmp_path):
    address, folder = album
    originals = {path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    page.goto(address)
    press(page, "Select all")
    look(page, "selection")
    with page.expect_download() as download:
        press(page, "Download")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert sorted(map(archive.read, archive.namelist())) == sorted(originals)

    page.locator("[data-home]").focus()
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(question(page)).to_contain_text("Copy 2 photos")
    page.get_by_label("New folder inside it").fill("Grace")
    pick_folder(page, tmp_path)
    told(page, "Copied 2 files")
    expect(page.locator("[data-home]")).to_be_focused()
    copied = {path.read_bytes() for path in (tmp_path / "Grace").iterdir()}
    assert copied == {path.read_bytes() for path in (folder / "a").iterdir()}


def test_copying_to_a_full_disk_says_so_and_leaves_no_part(page, album, tmp_path):
    with small_disk(tmp_path / "stick", 1) as stick:
        fill_disk(stick)
        page.goto(album[0])
        cells(page).first.click(modifiers=["Shift"])
        press(page, "Copy to a folder")
        pick_folder(page, stick)
        told(page, "No space left on device")
        assert [path.name for path in stick.iterdir()] == [".filler"]
        press(page, "Dismiss")
