"""Another maker's model, imported with its scores fitted on a gallery."""

import os
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.timing import show
from facesearch import Gallery
from facesearch.datasets import list_people

_PHOTOS_EACH = 6


def imported(file: Path, people: Path, out: Path, count: int = 100, seed: int = 0) -> None:
    """Import FILE on an unnamed gallery of COUNT of PEOPLE. Then `evaluate --model OUT`."""
    photos, rng = defaultdict(list), np.random.default_rng(seed)
    for portrait in list_people(people):
        photos[portrait.person].append(portrait.path)
    enough = [own for own in photos.values() if len(own) >= _PHOTOS_EACH]
    with tempfile.TemporaryDirectory() as scratch, Gallery(Path(scratch, "db")) as gallery:
        (folder := Path(scratch, "photos")).mkdir()
        for person in rng.permutation(len(enough))[:count]:
            for number, photo in enumerate(enough[person][:_PHOTOS_EACH]):
                os.symlink(photo.absolute(), folder / f"{person}-{number}{photo.suffix}")
        gallery.index(folder)
        show("Imported", **vars(gallery.import_model(file, out)))
