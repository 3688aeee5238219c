"""Alembic's revisions of the gallery. It loads them by path."""
