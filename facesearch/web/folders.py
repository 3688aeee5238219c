"""Lists this machine's folders, for the page's folder picker. It gives no file's name."""

import os
import string
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from facesearch.media.formats import PHOTO_SUFFIXES, VIDEO_SUFFIXES, suffix
from facesearch.paths import absolute

_WHERE_DRIVES_APPEAR = ("/Volumes", "/media", "/run/media", "/mnt")


@dataclass(frozen=True)
class Named:
    name: str
    path: Path


@dataclass(frozen=True)
class Listed:
    path: Path
    trail: list[Named]  # from the top of the drive down to it
    folders: list[Named]
    photos: int  # and videos, directly in it, going by their names
    places: list[Named]  # to start from


def list_folder(path: str | None) -> Listed:
    """With no path, the user's pictures, or else their home."""
    places = _places()
    folder, inside, photos = absolute(path) if path else places[0].path, [], 0
    with os.scandir(folder) as entries:
        for entry in (one for one in entries if not one.name.startswith(".")):
            with suppress(OSError):
                if entry.is_dir():
                    inside.append(Named(entry.name, Path(entry)))
                else:
                    photos += suffix(entry.name) in PHOTO_SUFFIXES | VIDEO_SUFFIXES
    inside.sort(key=lambda one: one.name.casefold())
    trail = [Named(one.name or one.anchor, one) for one in (*reversed(folder.parents), folder)]
    return Listed(folder, trail, inside, photos, places)


def _places() -> list[Named]:
    places = [
        Named("Pictures", platformdirs.user_pictures_path()),
        Named("Home", Path.home()),
        Named("Desktop", platformdirs.user_desktop_path()),
    ]
    if sys.platform == "win32":
        places += [Named(f"{letter}:", Path(f"{letter}:/")) for letter in string.ascii_uppercase]
    else:
        for parent in map(Path, _WHERE_DRIVES_APPEAR):
            with suppress(OSError):  # Linux puts a user's drives in a folder of their name.
                below = [*parent.glob("*"), *(parent / Path.home().name).glob("*")]
                places += [Named(one.name, one) for one in sorted(below) if os.path.ismount(one)]
        places.append(Named("Computer", Path("/")))
    return [place for place in places if os.path.isdir(place.path)]
