"""Videos, and an index of the files that wait to be read."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("roots", sa.Column("videos", sa.Boolean, nullable=False, server_default="1"))
    op.add_column("photos", sa.Column("duration", sa.Float))
    op.add_column("photos", sa.Column("resume_at", sa.Float))
    op.add_column("faces", sa.Column("time", sa.Float))
    op.create_index("videos", "photos", ["resume_at"], sqlite_where=sa.text("duration IS NOT NULL"))
    op.create_index("files_by_state", "files", ["state", "path"], sqlite_where=sa.text("state > 0"))
    # With no stamp, each file that was passed over is looked at again.
    op.execute("UPDATE files SET size = NULL WHERE photo_id IS NULL AND problem IS NULL")
