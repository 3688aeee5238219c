"""Every earlier revision upgrades with its data, wholly or not at all."""

import sqlite3
from contextlib import closing

import pytest
from alembic import op
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from facesearch import Gallery
from facesearch.indexer import schema
from facesearch.indexer.database import MIGRATIONS, migrate

REVISIONS = sorted(file.name[:4] for file in (MIGRATIONS / "versions").glob("*.py"))


def as_of(revision, source, folder):
    """A gallery at an earlier revision, with all of `source` that its tables can hold."""
    folder.mkdir()
    engine = create_engine(f"sqlite:///{folder / 'gallery.sqlite'}")
    with engine.begin() as connection:
        migrate(connection, revision)
    engine.dispose()
    with closing(sqlite3.connect(folder / "gallery.sqlite", isolation_level=None)) as old:
        old.execute("ATTACH ? AS new", [str(source / "gallery.sqlite")])
        for table in schema.metadata.tables:
            if columns := ", ".join(
                f'"{row[1]}"' for row in old.execute(f"PRAGMA main.table_info({table})")
            ):
                old.execute(
                    f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM new.{table}"
                )
    return folder


def dump(folder):
    with closing(sqlite3.connect(folder / "gallery.sqlite")) as connection:
        return list(connection.iterdump())


def test_the_revisions_make_the_declared_tables(gallery, two):
    gallery.index(two)
    assert REVISIONS[-1] == schema.REVISION
    with gallery._database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


@pytest.mark.parametrize("revision", REVISIONS[:-1])
def test_an_earlier_gallery_opens_whole(gallery, two, asked, tmp_path, revision):
    gallery.index(two)
    gallery.people.name_from(asked, "Grace")
    with Gallery(as_of(revision, gallery.folder, tmp_path / "old")) as old:
        (match,) = old.query(asked)[0].matches
        assert match.score == gallery.query(asked)[0].matches[0].score
        assert match.person == ("Grace" if revision >= "0002" else None)
        assert old.index().added == 0


def test_a_migration_that_fails_changes_nothing(gallery, two, tmp_path, monkeypatch):
    gallery.index(two)
    folder = as_of("0001", gallery.folder, tmp_path / "old")
    before, create = dump(folder), op.create_table

    def fail_late(name, *columns, **options):
        if name == "comparisons":
            raise KeyboardInterrupt
        create(name, *columns, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(op, "create_table", fail_late)
        Gallery(folder).status()
    assert dump(folder) == before
    assert Gallery(folder).status().photos == 2
