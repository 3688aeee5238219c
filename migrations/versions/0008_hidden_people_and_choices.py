"""People whom the user has hidden, and what they chose to do with each copy of a photo."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.add_column("people", sa.Column("hidden", sa.Boolean, nullable=False, server_default="0"))
    file = sa.ForeignKey("files.path", ondelete="CASCADE")
    photo = sa.ForeignKey("photos.id", ondelete="CASCADE")
    op.create_table(
        "choices",
        sa.Column("path", sa.LargeBinary, file, primary_key=True),
        sa.Column("photo_id", sa.Integer, photo, nullable=False, index=True),
        sa.Column("keeper", sa.LargeBinary),
    )
