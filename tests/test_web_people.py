"""Naming and correcting people on the page."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from facesearch.indexer.edit import edit
from facesearch.indexer.records import Authority
from tests.browsing import MARKUP, button, cells, follow, look, press, question, told, type_name
from tests.helpers import copy_people, serving


@pytest.fixture
def people(real, folder, gallery):
    """Eight people, the most photographed first."""
    copy_people(real, folder, 8)
    gallery.index(folder)
    return gallery.people.list()


def state(gallery):
    return {(p.name, frozenset(face.id for face in p.faces)) for p in gallery.people.list()}


def tile(page, person):
    return page.locator(".cell", has=page.locator(f"a[href='#/people/{person.id}']"))


def test_name_merge_move_hide_and_undo_it_all(page, db, gallery, people):
    first, second, third, fourth = people[:4]
    gallery.people.name(third.id, "Gerhard Schröder")
    gallery.people.name(fourth.id, "George W Bush")
    shutil.copy(first.faces[0].path, first.faces[0].path.with_name("copy.jpg"))
    gallery.index()
    before = state(gallery)
    with serving(db) as address:
        page.goto(address + "#/people")
        expect(tile(page, first)).to_contain_text(f"{first.photos} photos")
        expect(tile(page, third)).to_contain_text(f"{third.photos} to confirm")
        look(page, "people")
        tile(page, first).click()
        expect(cells(page)).to_have_count(first.photos)
        button(page, "Add a name").dblclick()
        type_name(page, MARKUP)
        expect(page.locator("h1")).to_have_text(MARKUP)
        expect(button(page, "Rename")).to_be_focused()
        follow(page, "Faces")
        cells(page).first.press("Space")
        look(page, "faces")
        press(page, "Not this person")
        expect(cells(page)).to_have_count(first.photos - 1)
        cells(page).first.press("Space")
        press(page, "Move to…")
        question(page).get_by_role("combobox").fill("schroder")
        expect(page.get_by_role("option")).to_have_count(1)
        look(page, "naming")
        page.get_by_role("option").click()
        told(page, "Moved 1 face to Gerhard Schröder")
        assert gallery.people.show(third.id).photos == third.photos + 1
        press(page, re.compile("Select the . to confirm"))
        press(page, "Confirm")
        expect(page.get_by_role("heading", name="Confirmed")).to_be_visible()
        press(page, "Rename")
        type_name(page, "")
        expect(page.locator("h1")).to_have_text("Unnamed person")

        page.goto(address + f"#/people/{second.id}")
        press(page, "Add a name")
        type_name(page, "george w bush")
        expect(question(page)).to_contain_text("Someone is called George W Bush already")
        assert gallery.people.show(fourth.id).photos == fourth.photos
        press(page, "Merge")
        expect(cells(page)).to_have_count(second.photos + fourth.photos)

        follow(page, "People")
        for typed in ("george bush", "schroder"):
            page.get_by_label("Find a name").fill(typed)
            expect(cells(page)).to_have_count(1)
            cells(page).press("Space")
        press(page, "Merge")
        question(page).get_by_label("George W Bush").check()
        expect(question(page)).to_contain_text("one person, called George W Bush")
        look(page, "merging")
        press(question(page), "Merge")
        expect(page.get_by_text("No one here is called")).to_be_visible()
        page.get_by_label("Find a name").fill("")
        tile(page, people[4]).get_by_role("link").press("Space")
        press(page, "Hide")
        expect(tile(page, people[4])).to_have_count(0)
        follow(page, "Hidden")
        expect(cells(page)).to_have_count(1)

        undo = button(page.locator(".heading"), "Undo")
        while "as George W Bush" not in (summary := undo.get_attribute("title")):
            undo.click()
            expect(undo).not_to_have_attribute("title", summary)
        expect(page.get_by_role("alert")).to_have_count(0)
    assert state(gallery) == before
    assert not any(person.hidden for person in gallery.people.summaries())


def test_two_tabs_on_one_person(page, db, gallery, people):
    first, second = people[:2]
    with serving(db) as address:
        other = page.context.new_page()
        for tab in (page, other):
            tab.goto(address + f"#/people/{first.id}")
        press(page, "Add a name")
        type_name(page, "Ann")
        page.locator(".notice").hover()
        press(other, "Rename")
        type_name(other, "Beth")
        expect(page.locator("h1")).to_have_text("Beth")
        press(page.locator(".notice"), "Undo")
        told(page, "no longer the latest edit")
        assert gallery.people.show(first.id).name == "Beth"

        press(page, "Rename")
        gallery.people.merge(second.id, first.id)
        type_name(page, "Cat")
        told(page, "merged with another or forgotten")
        expect(other.get_by_role("alert")).to_contain_text("merged with another or forgotten")
        look(other, "person-gone")
    assert [person.name for person in gallery.people.list() if person.name] == ["Beth"]


def halve(gallery, person):
    """Two groups of one person, as if grouping had not joined them."""
    with gallery._database.write() as connection, edit(connection) as changes:
        (other,) = changes.add_people(1)
        changes.assign([(face.id, other) for face in person.faces[:3]], Authority.FILES)
    return other


def test_the_review_queue_is_answered_by_key(page, db, gallery, people):
    first, second, third, fourth = people[:4]
    halves = {person.id: halve(gallery, person) for person in (first, second)}
    gallery.people.name(third.id, "Ann")
    gallery.people.confirm("Ann", [face.id for face in third.faces])
    stray = fourth.faces[0].id
    with gallery._database.write() as connection, edit(connection) as changes:
        changes.assign([(stray, third.id)], Authority.FILES)

    def answer(key, title):
        """Questions of other kinds are skipped."""
        while True:
            asked = page.locator(".asking[aria-busy=false] h2").text_content()
            left = page.locator(".heading p").text_content()
            page.keyboard.press(key if asked == title else "s")
            if asked != title or key != "a":
                expect(page.locator(".heading p")).not_to_have_text(left)
            if asked == title:
                return

    with serving(db) as address:
        page.goto(address + "#/review")
        expect(page.locator(".close-up")).to_have_count(2)
        look(page, "review")
        answer("y", "Are these the same person?")
        page.keyboard.press("Control+z")
        told(page, "Undid merging an unnamed person and an unnamed person")
        answer("y", "Are these the same person?")
        answer("n", "Are these the same person?")
        page.reload()
        answer("n", "Is this Ann?")
        answer("s", "Who is this?")
        answer("h", "Who is this?")
        answer("a", "Who is this?")
        type_name(page, "Beth")
        told(page, "Named Beth")
    left = gallery.people.summaries()
    assert len({*halves, *halves.values()} & {person.id for person in left}) == 3
    assert stray not in [face.id for face in gallery.people.show("Ann").faces]
    assert sum(person.hidden for person in left) == 1
    asked = [{person.id for person in one.people} for one in gallery.people.questions()]
    assert not any({*pair} in asked for pair in halves.items())


def test_forgetting_offers_a_second_group(page, db, gallery, people):
    first = people[0]
    halve(gallery, first)
    faces = gallery.status().faces
    with serving(db) as address:
        page.goto(address + f"#/people/{first.id}")
        press(page, "Forget")
        question(page).get_by_role("checkbox").check()
        look(page, "forgetting")
        press(page, "Forget for good")
        told(page, f"Forgot {len(first.faces)} faces")
    assert gallery.status().faces == faces - len(first.faces)


def test_a_face_in_no_group_is_named_from_the_viewer(page, db, two, gallery):
    with serving(db, two) as address:
        for view, words in (("people", "No one to show"), ("review", "Nothing to review")):
            page.goto(f"{address}#/{view}")
            expect(page.get_by_text(words)).to_be_visible()
            look(page, f"{view}-empty")
        follow(page, "Photos")
        page.get_by_role("link", name="Photo 2").click()
        press(page, "This is…")
        type_name(page, "Eileen")
        expect(page.locator(".face-row")).to_contain_text("Eileen")
        assert gallery.find("Eileen") == [two / "collins.jpg"]
        press(page, "Not them")
        expect(page.locator(".face-row")).to_contain_text("Unknown")
        page.keyboard.press("Escape")
        follow(page, "People")
        expect(cells(page)).to_have_accessible_name("Eileen 0 photos")
        cells(page).click()
        press(page, "Forget")
        press(page, "Forget for good")
        expect(page.get_by_text("No one to show")).to_be_visible()
