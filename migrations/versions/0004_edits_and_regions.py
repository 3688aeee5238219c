"""Edits that can be undone, named regions, and each photo's analysis version."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    # These findings did not show that a copy was made from its keeper. They are only a cache.
    op.execute("DELETE FROM comparisons")

    op.add_column("photos", sa.Column("analysis", sa.Integer, nullable=False, server_default="1"))
    op.create_index("ix_photos_analysis", "photos", ["analysis"])
    op.add_column("people", sa.Column("corrected", sa.Boolean, nullable=False, server_default="0"))
    op.add_column("enrolled", sa.Column("problem", sa.Text))
    op.add_column("forgotten", sa.Column("picture", sa.LargeBinary))
    op.add_column("forgotten", sa.Column("face", sa.LargeBinary))
    op.create_table(
        "edits",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("summary", sa.Text, nullable=False),
        sa.Column("before", sa.JSON, nullable=False),
    )
    photo, face = (sa.ForeignKey(f"{to}.id", ondelete="CASCADE") for to in ("photos", "faces"))
    op.create_table(
        "regions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("photo_id", sa.Integer, photo, nullable=False, index=True),
        sa.Column("sidecar", sa.LargeBinary, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("corners", sa.JSON, nullable=False),
        sa.Column("authority", sa.Integer, nullable=False),
        sa.Column("exported", sa.Boolean, nullable=False),
        sa.Column("face_id", sa.Integer, face, index=True),
        sa.Column("problem", sa.Text),
    )
    # With no stamp, each sidecar is read again, which fills the new table.
    op.execute("UPDATE files SET size = NULL WHERE lower(CAST(substr(path, -4) AS TEXT)) = '.xmp'")
