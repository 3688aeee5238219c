"""The faces that people were enrolled from."""

from collections.abc import Iterable

import blake3
from sqlalchemy import Connection, exists, select
from sqlalchemy.dialects.sqlite import insert

from facesearch.indexer import catalogue
from facesearch.indexer.database import among
from facesearch.indexer.records import Authority, Photo
from facesearch.indexer.schema import faces, members, people, reference_faces


def store(connection: Connection, portraits: Iterable[Photo]) -> list[int]:
    """The id of each portrait's one face. A face that is stored already is not stored again."""
    by_digest = [(blake3.blake3(b"reference" + p.faces[0].crop).digest(), p) for p in portraits]
    known = catalogue.known_photos(connection, [digest for digest, _ in by_digest])
    known |= catalogue.add_photos(connection, {d: p for d, p in by_digest if d not in known})
    stored = catalogue.faces_in(connection, known.values())
    face_in = dict(zip(stored.photos.tolist(), stored.ids.tolist(), strict=True))
    if rows := [{"face_id": face} for face in face_in.values()]:
        connection.execute(insert(reference_faces).on_conflict_do_nothing(), rows)
    catalogue.note_hidden(connection)
    return [face_in[known[digest]] for digest, _ in by_digest]


def enrolled_people(connection: Connection) -> list[int]:
    theirs = members.c.face_id.in_(select(reference_faces))
    query = select(people.c.id).join(members).where(theirs, people.c.name.is_not(None))
    return sorted({*connection.scalars(query)})


def photos_among(connection: Connection, face_ids: Iterable[int]) -> list[int]:
    """The photos of those of these faces that are references."""
    query = select(faces.c.photo_id).join(reference_faces).where(among(faces.c.id, face_ids))
    return list(connection.scalars(query))


def erase_unused(connection: Connection) -> None:
    """References that are no longer anyone's, as after an undo."""
    stated = members.c.source == Authority.USER
    owned = exists().where(members.c.face_id == reference_faces.c.face_id, stated)
    unused = connection.scalars(select(reference_faces).where(~owned)).all()
    catalogue.erase_photos(connection, photos_among(connection, unused))
