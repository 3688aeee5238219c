"""When each photo was taken, and the reference photos that people are enrolled from."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("photos", sa.Column("taken", sa.Text))
    op.add_column("photos", sa.Column("dated_by", sa.Integer, nullable=False, server_default="0"))
    op.add_column("photos", sa.Column("dating", sa.Integer, nullable=False, server_default="2"))
    op.create_index("ix_photos_taken", "photos", ["taken"])
    op.create_index("ix_photos_dating", "photos", ["dating"])
    face = sa.ForeignKey("faces.id", ondelete="CASCADE")
    op.create_table("reference_faces", sa.Column("face_id", sa.Integer, face, primary_key=True))
