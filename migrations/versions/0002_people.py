"""People, their faces, and what the user said of them."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _link(name: str, table: str, ondelete: str = "CASCADE", **options: Any) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, sa.ForeignKey(f"{table}.id", ondelete=ondelete), **options)


def upgrade() -> None:
    op.add_column(
        "roots", sa.Column("names_from_folders", sa.Boolean, nullable=False, server_default="0")
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text),
        sa.Column("key", sa.Text, unique=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "members",
        _link("face_id", "faces", primary_key=True),
        _link("person_id", "people", nullable=False),
        sa.Column("source", sa.Integer, nullable=False),
    )
    op.create_index("members_by_person", "members", ["person_id", "source"])
    op.create_table(
        "rejections",
        _link("face_id", "faces", primary_key=True),
        _link("person_id", "people", primary_key=True, index=True),
    )
    op.create_table(
        "twins",
        _link("face_id", "faces", primary_key=True),
        _link("original_id", "faces", nullable=False, index=True),
    )
    op.create_table(
        "enrolled",
        sa.Column("folder", sa.LargeBinary, primary_key=True),
        _link("person_id", "people", "SET NULL", index=True),
        sa.Column("contents", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "forgotten",
        sa.Column("digest", sa.LargeBinary, primary_key=True),
        sa.Column("x", sa.Float, primary_key=True),
        sa.Column("y", sa.Float, primary_key=True),
    )
