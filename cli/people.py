"""Commands about people: `people …`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from facesearch import FaceSearchError, defaults
from facesearch.cli.export import export
from facesearch.cli.options import (
    Db,
    Device,
    Devices,
    Face,
    Html,
    Json,
    MinProbability,
    open_gallery,
)
from facesearch.cli.output import print_json, print_table, say, show_box, warn
from facesearch.text import clock, count, percent

if TYPE_CHECKING:
    from facesearch.gallery import Gallery
    from facesearch.results import Identity, Overlap, Person

app = Typer(help="Group, name, correct and forget people.", no_args_is_help=True)
Who = Annotated[str, Argument(metavar="PERSON", help="An id or a name.")]
FaceIds = Annotated[list[int], Argument(metavar="FACE", help="Ids from `people show`.")]


def _label(person: Identity | Person) -> str:
    return f"{person.name} (#{person.id})" if person.name else f"#{person.id}"


def _print_identity(person: Identity, as_json: bool) -> None:
    print_json(person) if as_json else say(_label(person))


def _unnamed(photo: Path | None) -> str:
    return f"(unnamed, as in {photo})" if photo else "(unnamed)"


def _cover_paths(gallery: Gallery) -> dict[int, Path]:
    """The photo that shows each unnamed person most clearly."""
    covers = {one.id: one.cover for one in gallery.people.summaries() if one.cover and not one.name}
    faces = gallery.browse.sightings(covers.values())
    files = gallery.browse.locate(face.photo for face in faces.values())
    photos = {person: faces[cover].photo for person, cover in covers.items()}
    return {person: files[photo].path for person, photo in photos.items() if photo in files}


@app.command("list")
def list_people(html: Html = None, db: Db = None, as_json: Json = False) -> None:
    """List everyone, the most photographed first."""
    with open_gallery(db) as gallery:
        everyone = gallery.people.list(faces=bool(html or as_json))
        shown_in = {} if as_json else _cover_paths(gallery)
        if html:
            gallery.people.write_sheet(everyone, html)
        if waiting := gallery.people.ungrouped():
            warn(f"{count(waiting, 'face')} not yet grouped; `facesearch index` does that")
    if as_json:
        for person in everyone:
            print_json(person)
    elif everyone:
        rows = [(p.id, p.photos, p.name or _unnamed(shown_in.get(p.id))) for p in everyone]
        print_table(("Id", "Photos", "Name"), rows)
    else:
        say("No one is in more than one photo yet")


@app.command()
def show(who: Who, html: Html = None, db: Db = None, as_json: Json = False) -> None:
    """List a person's faces, the least sure first, with the ids that corrections take."""
    with open_gallery(db) as gallery:
        person = gallery.people.show(who)
        if html:
            gallery.people.write_sheet([person], html)
    if as_json:
        return print_json(person)
    say(f"{_label(person)}: {count(person.photos, 'photo')}")
    rows = [
        (
            f.id,
            "" if f.probability is None else percent(f.probability),
            "yes" if f.confirmed else "no",
            show_box(f.box),
            f"{f.path}{clock(f.time)}{' (offline)' * f.offline}",
        )
        for f in person.faces
    ]
    print_table(("Face", "Probability", "Confirmed", "Box", "Photo"), rows)


@app.command()
def add(
    new_name: Annotated[str | None, Argument(metavar="[NAME]")] = None,
    photos: Annotated[
        list[Path] | None,
        Argument(metavar="[PHOTO]", readable=False, help="Photos of that person."),
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            "--from",
            metavar="FOLDER|CSV",
            help="Many people: a folder of Name.jpg, a subfolder each, or names and photos.",
        ),
    ] = None,
    face: Face = None,
    db: Db = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Enrol people from reference photos, which are not results. Exits with 2 if one is unusable.

    Example: facesearch people add --from portraits
    """
    if (source is None) == (new_name is None) or (source and face):
        raise FaceSearchError("give a name and photos, or else --from alone")
    with open_gallery(db, device=device) as gallery:
        people = gallery.people
        done = (
            people.add_from(source)
            if source
            else people.add(new_name or "", *photos or (), face=face)
        )
    for one in done.remarks:
        warn(
            f"{one.name}: {'' if one.used else 'not used: '}{one.reason}"
            + f" ({one.photo})" * bool(one.photo)
        )
    if as_json:
        print_json(done)
    else:
        found = sum(person.photos > 0 for person in done.people)
        say(f"Enrolled {count(len(done.people), 'person', 'people')}, and found {found:,}")
    raise Exit(0 if all(one.used for one in done.remarks) else 2)


@app.command()
def name(
    who: Annotated[str, Argument(metavar="PERSON", help="An id, a name, or an example photo.")],
    new_name: Annotated[str, Argument(metavar="NAME")],
    face: Face = None,
    db: Db = None,
    device: Device = Devices.auto,
    as_json: Json = False,
) -> None:
    """Name or rename a person. If someone has that name already, the two are merged.

    Example: facesearch people name gran.jpg "Gran"
    """
    from facesearch.media.formats import PHOTO_SUFFIXES, suffix

    with open_gallery(db, device=device) as gallery:
        if suffix(who) in PHOTO_SUFFIXES or (os.sep in who and os.path.isfile(who)):
            person = gallery.people.name_from(who, new_name, face=face)
        else:
            person = gallery.people.name(who, new_name)
    _print_identity(person, as_json)


@app.command()
def merge(
    who: Annotated[list[str], Argument(metavar="PERSON", help="Ids or names.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Make several people one, with the first's id and the first name among them.

    Example: facesearch people merge Gran 12 31
    """
    with open_gallery(db) as gallery:
        _print_identity(gallery.people.merge(*who), as_json)


@app.command()
def split(
    who: Who,
    faces: FaceIds,
    new_name: Annotated[
        str | None, Option("--name", metavar="NAME", help="Whose the faces are.")
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Move faces from a person to a new one, or to the one that --name gives.

    Example: facesearch people split Gran 204 311
    """
    with open_gallery(db) as gallery:
        _print_identity(gallery.people.split(who, faces, name=new_name), as_json)


@app.command()
def confirm(
    who: Who,
    faces: Annotated[
        list[int] | None,
        Argument(metavar="[FACE]", help="Ids from `people show`. By default, all."),
    ] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Say that faces are this person's.

    Example: facesearch people confirm Gran 204 311
    """
    with open_gallery(db) as gallery:
        faces = faces or sorted({face.id for face in gallery.people.show(who).faces})
        gallery.people.confirm(who, faces)
    print_json({"faces": len(faces)}) if as_json else say(f"Confirmed {count(len(faces), 'face')}")


@app.command()
def reject(who: Who, faces: FaceIds, db: Db = None, as_json: Json = False) -> None:
    """Say that faces are not this person's. They are grouped again, elsewhere.

    Example: facesearch people reject Gran 204
    """
    with open_gallery(db) as gallery:
        gallery.people.reject(who, faces)
    print_json({"faces": len(faces)}) if as_json else say(f"Rejected {count(len(faces), 'face')}")


@app.command()
def unname(who: Who, db: Db = None, as_json: Json = False) -> None:
    """Take a person's name off. Their faces stay together."""
    with open_gallery(db) as gallery:
        _print_identity(gallery.people.unname(who), as_json)


@app.command()
def undo(db: Db = None, as_json: Json = False) -> None:
    """Take back the latest edit. Run it again for the one before."""
    with open_gallery(db) as gallery:
        undone = gallery.people.undo()
    print_json({"undone": undone}) if as_json else say(f"Undid {undone}")


@app.command()
def duplicates(
    unnamed: Annotated[bool, Option("--unnamed", help="Compare unnamed people too.")] = False,
    between: Annotated[
        tuple[Path, Path] | None,
        Option(
            metavar="DIR DIR", help="Instead, list the people who are in both of these folders."
        ),
    ] = None,
    min_probability: MinProbability = defaults.MIN_PROBABILITY,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """List names that hold one person, and faces that look misfiled, the most certain first.

    Example: facesearch people duplicates --between train test
    """
    from facesearch.results import SamePerson

    with open_gallery(db) as gallery:
        if between:
            overlaps = gallery.people.between(*between, min_probability=min_probability)
            return _print_overlaps(overlaps, as_json)
        findings = gallery.people.duplicates(unnamed=unnamed, min_probability=min_probability)
    for found in findings:
        if as_json:
            print_json(found)
        elif isinstance(found, SamePerson):
            names = " and ".join(map(_label, found.people))
            say(f"{percent(found.probability):>6}  same person: {names}")
        else:
            like = f", looks like {_label(found.looks_like)}" if found.looks_like else ""
            where = f"face {found.face.id} in {found.face.path}"
            say(f"{percent(found.probability):>6}  not {_label(found.filed_under)}{like}: {where}")
    if not findings and not as_json:
        say(f"Nothing looks wrong{'' if unnamed else ' among the named people'}")


def _print_overlaps(overlaps: list[Overlap], as_json: bool) -> None:
    def side(person: Identity | None, photos: list[Path]) -> str:
        more = f" and {len(photos) - 1:,} more" if len(photos) > 1 else ""
        return f"{_label(person) if person else 'a face'} in {photos[0]}{more}"

    for found in overlaps:
        sides = " is ".join(map(side, found.people, found.photos, strict=True))
        print_json(found) if as_json else say(f"{percent(found.probability):>6}  {sides}")
    if not overlaps and not as_json:
        say("No one is in both")


@app.command()
def forget(who: Who, db: Db = None, as_json: Json = False) -> None:
    """Erase a person's name, signatures and crops for good. No photo is touched."""
    with open_gallery(db) as gallery:
        faces = gallery.people.forget(who)
    print_json({"faces": faces}) if as_json else say(f"Forgot {count(faces, 'face')}")


app.command()(export)
