"""Folders, files, photos and faces."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "settings",
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "roots",
        sa.Column("path", sa.LargeBinary, primary_key=True),
        sa.Column("given", sa.Boolean, nullable=False),
        sa.Column("excludes", sa.JSON, nullable=False),
        sa.Column("seen", sa.Float, nullable=False),
    )
    op.create_table(
        "photos",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("digest", sa.LargeBinary, nullable=False, unique=True),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("orientation", sa.Integer, nullable=False),
        sa.Column("fingerprint", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "files",
        sa.Column("path", sa.LargeBinary, primary_key=True),
        sa.Column("size", sa.Integer),
        sa.Column("modified", sa.Float),
        sa.Column("changed", sa.Float),
        sa.Column("state", sa.Integer, nullable=False),
        sa.Column("photo_id", sa.Integer, sa.ForeignKey("photos.id")),
        sa.Column("problem", sa.Text),
        sa.Column("found", sa.Float, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("files_by_photo", "files", ["photo_id", "state"])
    op.create_table(
        "faces",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column(
            "photo_id", sa.Integer, sa.ForeignKey("photos.id", ondelete="CASCADE"), nullable=False
        ),
        sa.Column("x", sa.Integer, nullable=False),
        sa.Column("y", sa.Integer, nullable=False),
        sa.Column("width", sa.Integer, nullable=False),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("quality", sa.Float, nullable=False),
        sa.Column("landmarks", sa.LargeBinary, nullable=False),
        sa.Column("signature", sa.LargeBinary, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("faces_by_photo", "faces", ["photo_id"])
    op.create_table(
        "crops",
        sa.Column(
            "face_id", sa.Integer, sa.ForeignKey("faces.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("jpeg", sa.LargeBinary, nullable=False),
    )
