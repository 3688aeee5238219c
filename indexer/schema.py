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
    text,
)

REVISION = "0009"


class FileState(IntEnum):
    PRESENT = 0
    PENDING = 1  # new or changed, and not read yet
    LOST = 2  # found missing by a run that has not ended; it may still turn up elsewhere
    MISSING = 3


class Dating(IntEnum):
    DONE = 0
    READ = 1  # and not yet shared with the photo's other versions
    DUE = 2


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
    Column("videos", Boolean, nullable=False, server_default="1"),
)

# One row for each distinct content. A video is a photo with a duration.
photos = Table(
    "photos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("digest", LargeBinary, nullable=False, unique=True),
    Column("width", Integer, nullable=False),
    Column("height", Integer, nullable=False),
    Column("orientation", Integer, nullable=False),
    Column("fingerprint", LargeBinary, nullable=False),
    # The version of the analysis that it had. An older one is read again.
    Column("analysis", Integer, nullable=False, server_default="1", index=True),
    Column("taken", Text, index=True),  # ISO 8601 in local time, as exact as is known
    Column("dated_by", Integer, nullable=False, server_default="0"),  # a DateSource
    Column("dating", Integer, nullable=False, server_default="2", index=True),
    Column("duration", Float),  # of a video, in seconds
    Column("resume_at", Float),  # in a video whose analysis has not reached its end
    Index("videos", "resume_at", sqlite_where=text("duration IS NOT NULL")),
    sqlite_autoincrement=True,
)

# A file with neither a photo nor a problem is something else, such as a document.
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
    Index("files_by_state", "state", "path", sqlite_where=text("state > 0")),
    Index("files_with_problems", "problem", "state", sqlite_where=text("problem IS NOT NULL")),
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
    Column("time", Float),  # seconds into a video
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

# Faces that people were enrolled from. Their photos have no file, so they are never results.
reference_faces = Table(
    "reference_faces",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
)

people = Table(
    "people",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text),
    Column("key", Text, unique=True),  # the name as it is matched
    Column("corrected", Boolean, nullable=False, server_default="0"),  # the user merged into it
    Column("hidden", Boolean, nullable=False, server_default="0"),  # as a stranger
    sqlite_autoincrement=True,
)

members = Table(
    "members",
    metadata,
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
    Column("source", Integer, nullable=False),  # an Authority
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

# Folders whose names were read. One with no person and no problem was forgotten, and stays so.
enrolled = Table(
    "enrolled",
    metadata,
    Column("folder", LargeBinary, primary_key=True),
    Column("person_id", ForeignKey("people.id", ondelete="SET NULL"), index=True),
    Column("contents", LargeBinary, nullable=False),  # a hash of its photos' ids
    Column("problem", Text),  # with no person, why no face got its name; it may be empty
)

# Where forgotten faces were, in fractions of the photo's sides. It outlives the photo's row.
forgotten = Table(
    "forgotten",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("x", Float, primary_key=True),
    Column("y", Float, primary_key=True),
    # Hashes by which a copy of that one shot is known.
    Column("picture", LargeBinary),
    Column("face", LargeBinary),
)

# The named regions of XMP, as last read. One with no face and no problem has yet to be placed.
regions = Table(
    "regions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("sidecar", LargeBinary, nullable=False),  # its path, or empty for the photo's own XMP
    Column("name", Text, nullable=False),
    Column("corners", JSON, nullable=False),  # in the upright photo
    Column("authority", Integer, nullable=False),
    Column("exported", Boolean, nullable=False),  # by this gallery
    Column("face_id", ForeignKey("faces.id", ondelete="CASCADE"), index=True),
    Column("problem", Text),
)

# The user's edits in order, each with the rows that it replaced.
edits = Table(
    "edits",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("summary", Text, nullable=False),
    Column("before", JSON, nullable=False),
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

# The pairs that the last large search for copies proposed.
guesses = Table(
    "guesses",
    metadata,
    Column("searched", LargeBinary, primary_key=True),  # a hash of its photos and their state
    Column("pairs", LargeBinary, nullable=False),
)

# What the user chose for a copy of a photo, where that is not what the search proposed.
choices = Table(
    "choices",
    metadata,
    Column("path", ForeignKey("files.path", ondelete="CASCADE"), primary_key=True),
    Column("photo_id", ForeignKey("photos.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("keeper", LargeBinary),  # the digest of the photo that stays instead; null to keep it
)
