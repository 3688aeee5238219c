"""The pairs that the last search for copies proposed."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "guesses",
        sa.Column("searched", sa.LargeBinary, primary_key=True),
        sa.Column("pairs", sa.LargeBinary, nullable=False),
    )
