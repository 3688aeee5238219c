"""An index of the files that could not be read, so that counting them reads no others."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    only = sa.text("problem IS NOT NULL")
    op.create_index("files_with_problems", "files", ["problem", "state"], sqlite_where=only)
