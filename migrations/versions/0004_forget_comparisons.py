"""Findings stored so far did not have to show that a copy was made from its keeper.

They are only a cache, and the next `dedupe` makes them again.
"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("DELETE FROM comparisons")
