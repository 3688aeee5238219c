"""Enrols people from reference photos, which need not be in the gallery and are never results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facesearch.defaults import WEAK
from facesearch.errors import PhotoError
from facesearch.indexer import people, references
from facesearch.indexer.database import Connection
from facesearch.indexer.edit import edit
from facesearch.indexer.records import Authority, Photo
from facesearch.media.decode import Given, as_source, describe
from facesearch.model.folder import Model
from facesearch.people import enrol, listing, names
from facesearch.people.claims import claim
from facesearch.people.identify import identify
from facesearch.people.regroup import group_new_faces, group_waiting_faces
from facesearch.progress import Progress
from facesearch.results import Enrolled, Person, Remark
from facesearch.signatures import Signatures
from facesearch.text import count
from facesearch.vision.analyser import Analyser

_NEIGHBOURS = 256  # of each reference, whose groups are offered to its person


class Reference(NamedTuple):
    name: str
    source: Given
    photo: Photo  # with the one face that is the person's


def add(
    signatures: Signatures,
    analyser: Analyser,
    photos: Mapping[str, Sequence[Given]],
    face: int | None,
    progress: Progress,
) -> Enrolled:
    """`face` picks a face of each photo, from 1 at the left."""
    chosen, remarks = list[Reference](), list[Remark]()
    for done, (name, sources) in enumerate(photos.items(), 1):
        for one in _choose(signatures.model, analyser, name, sources, face):
            chosen.append(one) if isinstance(one, Reference) else remarks.append(one)
        progress("Reading references", done, len(photos))
    if not chosen:
        return Enrolled([], remarks)
    signatures.database.create()
    with signatures.database.exclusively():
        signatures.adopt()
        group_new_faces(signatures, progress)  # any that a stopped run left
        owners = _enrol(signatures, chosen)
        with signatures.snapshot() as connection:
            remarks += _look_alikes(signatures, connection, chosen, owners)
            everyone = {person.id: person for person in listing.ranked(connection)}
    enrolled: list[Person] = [everyone[n] for n in dict.fromkeys(owners) if n in everyone]
    return Enrolled(enrolled, remarks)


def _choose(
    model: Model, analyser: Analyser, name: str, sources: Sequence[Given], face: int | None
) -> Iterator[Reference | Remark]:
    """A reference for each photo that can give one, and a remark on each that is poor."""
    read = []
    for source in sources:
        try:
            photo = analyser.photo(as_source(source))
        except PhotoError as error:
            yield Remark(name, describe(source), error.reason, used=False)
            continue
        faces = photo.faces if face is None else photo.faces[max(face, 1) - 1 : max(face, 0)]
        if faces:
            read.append(Reference(name, source, replace(photo, faces=faces, xmp=b"")))
        else:
            lack = f"no face {face}; it has {len(photo.faces)}" if photo.faces else "no face found"
            yield Remark(name, describe(source), lack, used=False)
    if not sources:
        yield Remark(name, None, "no photo is given", used=False)
    if not read:
        return
    found = [(n, one.photo, face) for n, one in enumerate(read) for face in one.photo.faces]
    boxes = np.array([face.box for *_, face in found])
    sizes = np.array([(photo.width, photo.height) for _, photo, _ in found])
    numbers = np.array([n for n, *_ in found])
    signatures = np.stack([face.signature for *_, face in found])
    theirs = enrol.subjects(model, signatures, numbers, enrol.prominence(boxes, sizes))
    subjects = {found[n][0]: found[n][2] for n in theirs.tolist()}
    for number, one in enumerate(read):
        several, subject = len(one.photo.faces) > 1, subjects.get(number)
        if subject:
            yield one._replace(photo=replace(one.photo, faces=[subject]))
        if not subject:
            why = (
                "it has several faces, and none stands out" if several else "it shows someone else"
            )
            yield Remark(name, describe(one.source), why, used=False)
        elif several:
            place = next(n for n, f in enumerate(one.photo.faces, 1) if f is subject)
            why = f"it has several faces; face {place} from the left was taken"
            yield Remark(name, describe(one.source), why, used=True)
        if subject and subject.quality < WEAK:
            why = "the face is small, blurred or in profile"
            yield Remark(name, describe(one.source), why, used=True)


def _enrol(signatures: Signatures, chosen: Sequence[Reference]) -> list[int]:
    """As one edit. Returns each reference's person."""
    database, model = signatures.database, signatures.model
    with database.write() as connection:  # first, since the index may hold only what is committed
        face_ids = references.store(connection, (one.photo for one in chosen))
    with database.write() as connection, edit(connection, undoable=True) as changes:
        owners = [names.person_called(changes, one.name) for one in chosen]
        changes.summary = f"enrolling {count(len({*owners}), 'person', 'people')}"
        changes.assign(zip(face_ids, owners, strict=True), Authority.USER)
        group_waiting_faces(changes, signatures, new=True)
        near = {face for one in chosen for face in _neighbours(signatures, connection, one)}
        claim(changes, model, near, signatures.vectors.refresh(connection))
    return owners


def _neighbours(signatures: Signatures, connection: Connection, one: Reference) -> list[int]:
    signatures.vectors.refresh(connection)
    probe = signatures.model.bayesian.probe(one.photo.faces[0].signature[None], 1)
    return signatures.vectors.search(probe, _NEIGHBOURS).tolist()


def _look_alikes(
    signatures: Signatures, connection: Connection, chosen: Sequence[Reference], owners: list[int]
) -> Iterator[Remark]:
    """References that look like someone of another name."""
    for one, person in zip(chosen, owners, strict=True):
        near = _neighbours(signatures, connection, one)
        known = people.people_of(connection, near)
        others = [face for face in near if face in known and known[face][0] != person]
        signature = one.photo.faces[0].signature[None]
        if other := identify(signatures.model, connection, signature, others).name:
            why = f"it looks like {other}; if they are one person, `people merge` joins them"
            yield Remark(one.name, describe(one.source), why, used=True)
