"""The catalogue's tables, as the newest revision in `migrations/` leaves them."""

from enum import IntEnum

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

REVISION = "0004"


class State(IntEnum):
    PRESENT = 0
    PENDING = 1  # new or changed, and not read yet
    LOST = 2  # found missing by a run that has not ended; it may still turn up elsewhere
    MISSING = 3


class Source(IntEnum):
    """Who said that a face is a person's. A lower one never overrides a higher."""

    GROUPING = 0
    FILES = 1  # a folder's name or an XMP region
    USER = 2


metadata = MetaData()

settings = Table(
    "settings",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", Text, nullable=False),  # JSON
)

# Paths are the system's bytes, since not every name is text. A folder's ends in a separator.
roots = Table(
    "roots",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    # False for a drive or link met below a root, which can go offline by itself.
    Column("given", Boolean, nullable=False),
    Column("excludes", JSON, nullable=False),
    Column("seen", Float, nullable=False),
    Column("names_from_folders", Boolean, nullable=False, server_default="0"),
)

# One row for each distinct content.
photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("orientation", Integer, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)

# A file with neither a photo nor a problem is something else, such as a video.
files = Table(
    "files",
    metadata,
    Column("path", LargeBinary, primary_key=True),
    # The stamp of what was last read. Null makes the next run read the file.
    Column("size", Integer),
    Column("modified", Float),
    Column("changed", Float),
    Column("state", Integer, nullable=False),
    Column("photo_id", ForeignKey("photos.id")),
    Column("problem", Text),
    Column("found", Float, nullable=False),
    Index("files_by_photo", "photo_id", "state"),
    sqlite_with_rowid=False,
)

faces = Table(
    "faces",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), nullable=False),
    Column("x", Integer, nullable=False),
    Column("y", Integer, nullable=False),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("quality", Float, nullable=False),
    Column("landmarks", LargeBinary, nullable=False),  # (5, 2) little-endian float32
    Column("signature", LargeBinary, nullable=False),  # little-endian float16
    Index("faces_by_photo", "photo_id"),
    sqlite_autoincrement=True,
)

# Apart from `faces`, so that reading every signature does not read every picture.
crops = Table(
    "crops",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
    Column("jpeg", LargeBinary, nullable=False),
)

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text),
    Column("key", Text, unique=True),  # the name as it is matched
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
    Column("source", Integer, nullable=False),
    Index("members_by_person", "person_id", "source"),
)

# The user said that this face is not this person.
rejections = Table(
    "rejections",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), primary_key=True, index=True),
)

# The same face in another copy of its photo.
twins = Table(
    "twins",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
    Column("original_id", ForeignKey("faces.id", ondelete="CASCADE"), nullable=False, index=True),
)

# Folders whose names were read. One with no person was forgotten, and is not read again.
enrolled = Table(
    "enrolled",
    metadata,
    Column("folder", LargeBinary, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("contents", LargeBinary, nullable=False),  # a hash of its photos' ids
)

# Where forgotten faces were, in fractions of the photo's sides. It outlives the photo's row.
forgotten = Table(
    "forgotten",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("x", Float, primary_key=True),
    Column("y", Float, primary_key=True),
)

# What comparing two photos' pixels showed, so that it is done once.
comparisons = Table(
    "comparisons",
    metadata,
    Column("first_id", ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True),
    Column("second_id", ForeignKey("photos.id", ondelete="CASCADE"), primary_key=True, index=True),
    Column("finding", Text, nullable=False),  # JSON
    sqlite_with_rowid=False,
)
