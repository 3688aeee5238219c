"""What comparing two photos' pixels showed."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    def photo() -> sa.ForeignKey:
        return sa.ForeignKey("photos.id", ondelete="CASCADE")

    op.create_table(
        "comparisons",
        sa.Column("first_id", sa.Integer, photo(), primary_key=True),
        sa.Column("second_id", sa.Integer, photo(), primary_key=True, index=True),
        sa.Column("finding", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
