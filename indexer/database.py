"""Opens a gallery's SQLite file: privately, at the newest revision, and never harming it."""

import json
import os
import secrets
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import filelock
from sqlalchemy import ColumnElement, Connection, bindparam, create_engine, func, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from facesearch import migrations
from facesearch.indexer.errors import BusyError, GalleryError
from facesearch.indexer.schema import REVISION, settings

__all__ = ["Connection", "Database", "read_settings", "write_settings"]  # for the layers above

APPLICATION_ID = int.from_bytes(b"Face")
MIGRATIONS = Path(migrations.__file__).parent
_LARGEST_CHECKED = 256 << 20
_TEMPORARY_FOLDER_LOCK = threading.Lock()
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)


class Database:
    """Nothing is created or opened until the first transaction."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "gallery.sqlite"
        self._engine = create_engine(
            "sqlite://",
            creator=self._connect,
            poolclass=QueuePool,
            max_overflow=-1,
            pool_use_lifo=True,  # the connection that was used last has the warmest cache
        )
        self._writer = filelock.FileLock(folder / "writer.lock", mode=0o600)
        self._current = False
        self._watcher: sqlite3.Connection | None = None
        self._watching = threading.Lock()

    def exists(self) -> bool:
        return os.path.exists(self.file)

    def create(self) -> None:
        with self.explaining():
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            if not self.exists():
                if not any(self.folder.iterdir()):
                    _make_private(self.folder)
                self.file.touch(0o600)  # SQLite gives its journals the same mode

    def close(self) -> None:
        self._engine.dispose()
        if self._watcher:
            self._watcher.close()
        self._watcher = None

    def id(self) -> str:
        """A random name for this gallery, made when it is first asked for."""
        with self.write() as connection:
            name = read_settings(connection).get("id") or secrets.token_hex(4)
            write_settings(connection, id=name)
        return name

    def version(self) -> int:
        """A number that changes whenever anyone commits."""
        self._bring_up_to_date()
        with self._watching:  # The number means something only within one connection.
            self._watcher = self._watcher or self._connect()
            return self._watcher.execute("PRAGMA data_version").fetchone()[0]

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One snapshot, which a writer neither blocks nor changes."""
        self._bring_up_to_date()
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        self._bring_up_to_date()
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def exclusively(self, patience: float = 2.0, check: bool = True) -> Iterator[None]:
        """Hold the gallery for a job of many transactions, and `check` it. Readers go on."""
        self._bring_up_to_date()
        with self.explaining():
            try:
                self._writer.acquire(timeout=patience)
            except filelock.Timeout:
                raise BusyError(
                    f"another facesearch is changing the gallery in {self.folder}; "
                    "try again when it has finished"
                ) from None
        try:
            if check and self._writer.lock_counter == 1:
                self._check()
            yield
        finally:
            self._writer.release()

    def scrub(self) -> None:
        """Leave no byte of a deleted row in the file or its journal."""
        with self.explaining(), self._engine.connect() as connection:
            with _temporary_files_in(self.folder, connection):
                connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise GalleryError(
                    "another program is reading the gallery, so erased data may remain in its "
                    "journal; close it and run `facesearch prune`"
                )

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn a fault of the gallery's files into one clear line."""
        try:
            with self._explaining_sqlite():
                yield
        except OSError as error:
            place = error.filename or self.folder
            raise GalleryError(f"cannot use {place}: {error.strerror}") from error

    @contextmanager
    def _explaining_sqlite(self) -> Iterator[None]:
        try:
            yield
        except DBAPIError as error:
            code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
            if code in _DAMAGED:
                raise self._damaged(error.orig) from error
            raise GalleryError(f"cannot use {self.file}: {error.orig}") from error

    def _damaged(self, cause: object) -> GalleryError:
        return GalleryError(
            f"{self.file} is damaged ({cause}) and was left as it is; "
            "restore it from a backup, or move it away and index again"
        )

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.file.as_uri()}?mode=rw"
        connection = sqlite3.connect(
            address, timeout=30, isolation_level=None, check_same_thread=False, uri=True
        )
        # SQLite's temporary files would put face data in the system's temporary folder.
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY"
        )
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        # Left to itself, the driver would run schema changes and reads outside any transaction.
        with self._explaining_sqlite(), self._engine.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def _check(self) -> None:
        """Look for damage before writing, where that is quick."""
        with self._transaction("BEGIN") as connection:
            if self.file.stat().st_size <= _LARGEST_CHECKED:
                verdict = connection.exec_driver_sql("PRAGMA quick_check(1)").scalar_one()
                if verdict != "ok":
                    raise self._damaged(verdict.splitlines()[-1])

    def _bring_up_to_date(self) -> None:
        if self._current:
            return
        if not self.exists():
            raise GalleryError(
                f"the gallery in {self.folder} is empty; add photos with `facesearch index DIR`"
            )
        if self._revision() != REVISION:
            # Of two programs that change the journal's mode at once, SQLite refuses one.
            with self.explaining(), filelock.FileLock(self.folder / "upgrade.lock", mode=0o600):
                self._migrate()
        self._current = True

    def _migrate(self) -> None:
        self._check()
        with self.explaining(), self._engine.connect() as connection:
            # A page of the usual size would hold only one crop.
            connection.exec_driver_sql("PRAGMA page_size = 16384")
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with self._transaction("BEGIN IMMEDIATE") as connection:
            migrate(connection, REVISION)

    def _revision(self) -> str | None:
        with self._transaction("BEGIN") as connection:
            ask = connection.exec_driver_sql
            if not ask("SELECT count(*) FROM sqlite_master").scalar():
                return None
            if ask("PRAGMA application_id").scalar() != APPLICATION_ID:
                raise GalleryError(f"{self.file} is not a facesearch gallery")
            revision = str(ask("SELECT version_num FROM alembic_version").scalar())
        if revision > REVISION or not revision.isdigit():
            raise GalleryError(
                f"{self.file} is from a newer release and was left as it is; upgrade facesearch"
            )
        return revision


def _make_private(folder: Path) -> None:
    folder.chmod(0o700)
    if sys.platform == "win32":  # where a mode keeps no one out
        only_its_owner = ["/inheritance:r", "/grant:r", "*S-1-3-4:(OI)(CI)F"]
        subprocess.run(["icacls", folder, *only_its_owner], capture_output=True, check=False)


@contextmanager
def _temporary_files_in(folder: Path, connection: Connection) -> Iterator[None]:
    """For VACUUM, whose copy of the whole database may not fit in memory.

    SQLite has one such folder for the whole process, so it is put back afterwards.
    """

    def use(place: str, store: str) -> None:
        quoted = place.replace("'", "''")
        connection.exec_driver_sql(f"PRAGMA temp_store_directory = '{quoted}'")
        connection.exec_driver_sql(f"PRAGMA temp_store = {store}")

    with _TEMPORARY_FOLDER_LOCK:
        before = connection.exec_driver_sql("PRAGMA temp_store_directory").scalar() or ""
        with suppress(UnicodeEncodeError):  # SQL cannot name such a folder, so memory serves.
            use(str(folder), "FILE")
        try:
            yield
        finally:
            use(before, "MEMORY")


def migrate(connection: Connection, revision: str) -> None:
    """Apply the revisions up to this one, inside the connection's transaction."""
    from alembic import command, config  # slow to import, and seldom needed

    options = config.Config(attributes={"connection": connection})
    options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(options, revision)
    connection.exec_driver_sql(f"PRAGMA application_id = {APPLICATION_ID}")


def listed(ids: Iterable[int]) -> dict[str, str]:
    """The parameters for a query that was built once, with `among(column)`."""
    return {"ids": json.dumps(list(map(int, ids)))}


def among(column: ColumnElement[Any], ids: Iterable[int] | None = None) -> ColumnElement[bool]:
    """`column IN ids`, with no limit on how many. With None, they are `listed` as it is run."""
    values = func.json_each(bindparam("ids") if ids is None else listed(ids)["ids"])
    return column.in_(select(values.table_valued("value").c.value))


def read_settings(connection: Connection) -> dict[str, Any]:
    rows = connection.exec_driver_sql("SELECT key, value FROM settings")
    return {key: json.loads(value) for key, value in rows}


def write_settings(connection: Connection, **values: object) -> None:
    rows = [{"key": key, "value": json.dumps(value)} for key, value in values.items()]
    connection.execute(insert(settings).prefix_with("OR REPLACE"), rows)
