"""An event's photographer enrols each guest from one portrait."""

import os
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.timing import seconds, show
from facesearch import Gallery
from facesearch.datasets import list_people

_FEWEST, _MOST = 4, 40  # photos of a guest who is there


def guests(people: Path, present: int = 150, absent: int = 20, seed: int = 0) -> None:
    """Enrol people of PEOPLE, a folder for each, before and after their other photos are indexed.

    An appearance is a photo's subject, the face nearest its centre.
    """
    photos, rng = defaultdict(list), np.random.default_rng(seed)
    for portrait in list_people(people):
        photos[str(portrait.person)].append(portrait.path)
    names = rng.permutation([name for name, own in photos.items() if len(own) > _FEWEST])
    there, away = names[:present].tolist(), names[present : present + absent].tolist()
    with tempfile.TemporaryDirectory() as scratch:
        portraits, event = Path(scratch, "portraits"), Path(scratch, "event")
        portraits.mkdir()
        for name in (*there, *away):
            os.symlink(photos[name][0].absolute(), portraits / f"{name}.jpg")
        for name in there:
            (event / name).mkdir(parents=True)
            for photo in photos[name][1 : 1 + _MOST]:
                os.symlink(photo.absolute(), event / name / photo.name)
        for order in ("enrolled first", "indexed first"):
            with Gallery(Path(scratch, order)) as gallery:
                if order == "indexed first":
                    gallery.index(event)
                time = seconds(lambda: gallery.people.add_from(portraits))
                gallery.index(event)
                show(order, seconds_to_enrol=time, **_shares(gallery, event, away))


def _shares(gallery: Gallery, event: Path, away: list[str]) -> dict[str, object]:
    everyone = gallery.people.list()
    names = {(face.path, face.box): person.name for person in everyone for face in person.faces}
    right = wrong = total = 0
    for photo in event.glob("*/*"):
        total += 1
        _, width, height = gallery.pictures.of(photo, 8)
        given = [(box, name) for (path, box), name in names.items() if path == photo and name]
        subject = (
            name for (x, y, w, h), name in given if x < width / 2 < x + w and y < height / 2 < y + h
        )
        if name := next(subject, None):
            right += name == photo.parent.name
            wrong += name != photo.parent.name
    found = sum(person.name in away and person.photos > 0 for person in everyone)
    shares = {"to_their_guest": right / total, "to_another": wrong / total}
    return {"appearances": total, **shares, "absent_guests_given_a_photo": found}
