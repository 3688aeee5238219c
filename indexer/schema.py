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

REVISION = "0001"


class State(IntEnum):
    PRESENT = 0
    PENDING = 1  # new or changed, and not read yet
    LOST = 2  # found missing by a run that has not ended; it may still turn up elsewhere
    MISSING = 3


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
)

# One row for each distinct content.
photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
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
    Column("confidence", Float, nullable=False),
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
