"""Connections and transactions, and all that differs between SQLite and PostgreSQL."""

import fcntl
import os
import sqlite3
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, IntegrityError, SQLAlchemyError

from kernelglass.core.settings import Settings
from kernelglass.errors import RecordsUnavailableError, SettingsError
from kernelglass.records import default_file, migrations

_WAIT_SECONDS = 10  # for a lock, a free connection, or a server that has gone silent
_MIGRATION_LOCK = 0x6B676C61  # any number, as long as every release takes the same
_FORMS = "Write sqlite:///PATH or postgresql://USER:PASSWORD@HOST/NAME, with %40 for an @ in the password."


class ConflictError(RecordsUnavailableError):
    """Another writer came first. The transaction may succeed if it is tried again."""


class Database(ABC):
    """Threads may share one. It connects on first use, so make that after a fork."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._is_current = False

    def exists(self) -> bool:
        """Whether it has our tables. Those of an earlier release are brought up to date."""
        if not self._is_current:
            with self.reading() as connection:
                revision = migrations.revision_of(connection)
            _refuse_later(revision)
            if revision is None:
                return False
            if revision != migrations.LATEST:
                self._migrate()
            self._is_current = True
        return True

    def create(self) -> None:
        if not self.exists():
            self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (SQLAlchemyError, OSError) as error:
            if not isinstance(error, IntegrityError):
                self._is_current = False  # what comes back may be another database
            raise self._unavailable(error) from None  # the driver's own error may quote a row

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that is on the disk when the block has ended."""
        with self._transaction() as connection:
            _refuse_later(connection.scalar(migrations.REVISION))  # another replica may have been upgraded
            yield connection

    @abstractmethod
    def scrub(self) -> None:
        """Leave nothing of deleted rows in the files, as far as that is ours to do."""

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self.reading() as connection, connection.begin():
            yield connection

    def _migrate(self) -> None:
        with self._transaction() as connection:
            self._exclude_other_migrations(connection)
            revision = migrations.revision_of(connection)
            _refuse_later(revision)
            if revision != migrations.LATEST:  # or another process was first, and Alembic need not be imported
                migrations.upgrade(connection)

    @abstractmethod
    def _exclude_other_migrations(self, connection: Connection) -> None: ...

    def _unavailable(self, error: Exception) -> RecordsUnavailableError:
        cause = error.orig if isinstance(error, DBAPIError) else error
        reason = str(cause).partition("\n")[0].rstrip(".")  # later lines quote values
        kind = ConflictError if isinstance(error, IntegrityError) else RecordsUnavailableError
        return kind(f"The database of records cannot be used: {reason}. {self._advice()}")

    @abstractmethod
    def _advice(self) -> str: ...


class Sqlite(Database):
    def __init__(self, path: Path) -> None:
        # Only `create` makes the file, since SQLite would let everyone read it.
        url = URL.create("sqlite", database=path.as_uri(), query={"uri": "true", "mode": "rw"})
        arguments = {"timeout": _WAIT_SECONDS, "isolation_level": None}
        super().__init__(create_engine(url, connect_args=arguments, max_overflow=-1, hide_parameters=True))
        event.listen(self._engine, "connect", self._configure)
        self._path = path
        self._inode: int | None = None
        self._has_log = False
        self._creating = threading.Lock()

    def exists(self) -> bool:
        try:
            inode = self._path.stat().st_ino
        except FileNotFoundError:
            inode = None
        except OSError as error:
            raise self._unavailable(error) from None
        if inode != self._inode:  # Open connections would go on writing to a file that was deleted or replaced.
            self._is_current = self._has_log = False
            self.close()
            self._inode = inode
        return inode is not None and super().exists()

    def create(self) -> None:
        if self.exists() and self._has_log:
            return
        with self._creating:
            try:
                with suppress(FileExistsError):  # SQLite gives its -wal and -shm files the same mode
                    os.close(os.open(self._path, os.O_CREAT | os.O_EXCL, 0o600))
                if self._path.stat().st_size == 0:
                    self._path.chmod(0o600)
            except OSError as error:
                raise self._unavailable(error) from None
            has_tables = self.exists()
            with self.reading() as connection:
                self._in_turn(connection, "PRAGMA journal_mode = WAL")  # a restored backup may lack it too
            if not has_tables:
                self._migrate()
            self._has_log = True

    def scrub(self) -> None:
        """`secure_delete` misses the copies that moving rows between pages left, and the log has whole old pages."""
        with self.reading() as connection:
            self._in_turn(connection, "VACUUM")
            deadline = time.monotonic() + _WAIT_SECONDS
            while connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]:
                if time.monotonic() > deadline:
                    raise RecordsUnavailableError(
                        f"Another program is reading {self._path.name}, so its log still has what was deleted. "
                        "Close that program, and erase again."
                    )
                time.sleep(0.01)  # a checkpoint does not wait for another

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        try:
            with super().reading() as connection:
                yield connection
        except RecordsUnavailableError:
            self.close()  # SQLite repairs its -shm file only once nobody has it open
            raise

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with super()._transaction() as connection:
            self._in_turn(connection, "BEGIN IMMEDIATE")  # a reader that turns writer would fail rather than wait
            yield connection

    def _exclude_other_migrations(self, connection: Connection) -> None:
        """Every writer has the file to itself."""

    def _in_turn(self, connection: Connection, statement: str) -> None:
        """Runs a statement that needs SQLite's lock, which has no queue, so that one busy worker could keep it.

        Whoever is next holds the -lock file meanwhile, and the last writer must wait for that.
        """
        deadline = time.monotonic() + _WAIT_SECONDS
        with open(f"{self._path}-lock", "ab", buffering=0, opener=partial(os.open, mode=0o600)) as next_in_line:
            fcntl.flock(next_in_line, fcntl.LOCK_EX)
            connection.exec_driver_sql("PRAGMA busy_timeout = 3").close()  # in a long wait, SQLite looks too seldom
            while True:
                try:
                    connection.exec_driver_sql(statement).close()
                    break
                except DBAPIError as error:
                    code = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF  # the higher bits give details
                    if code != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.0005)  # a change of the journal mode does not wait by itself
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}").close()

    @staticmethod
    def _configure(connection: sqlite3.Connection, _: Any) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute(f"PRAGMA journal_size_limit = {2**26}")  # or the log stays as large as the largest model

    def _advice(self) -> str:
        return f"Check that {self._path.name} and its folder can be written and have room, or set --database."


class Postgres(Database):
    def __init__(self, url: URL) -> None:
        if find_spec("psycopg") is None:
            raise SettingsError("database: PostgreSQL needs psycopg. Run: pip install 'kernelglass[postgres]'")
        defaults = {
            "application_name": "kernelglass",
            "client_encoding": "utf8",
            "connect_timeout": "3",
            "keepalives_idle": "5",
            "keepalives_interval": "2",
            "tcp_user_timeout": str(_WAIT_SECONDS * 1000),
        }
        engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
            isolation_level="READ COMMITTED",
            pool_pre_ping=True,
            pool_timeout=_WAIT_SECONDS,
            hide_parameters=True,
        )
        super().__init__(engine)
        event.listen(engine, "connect", self._configure)

    def scrub(self) -> None:
        """Dead rows stay until PostgreSQL vacuums them."""

    def _exclude_other_migrations(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))

    @staticmethod
    def _configure(connection: Any, _: Any) -> None:
        connection.execute(f"SET lock_timeout = '{_WAIT_SECONDS}s'")
        # A replica that vanishes within a transaction must not keep its locks.
        connection.execute("SET idle_in_transaction_session_timeout = '60s'")
        connection.commit()

    def _advice(self) -> str:
        return "Check that PostgreSQL is running, has room, and is where --database says."


def _refuse_later(revision: str | None) -> None:
    if revision is not None and not migrations.is_known(revision):
        raise RecordsUnavailableError(
            "The database of records was written by a later release of kernelglass, and was left as it is. "
            "Upgrade kernelglass, or name another with --database."
        )


def database_of(settings: Settings) -> Database:
    if settings.database is None:
        return Sqlite(default_file(settings))
    # No message quotes the URL: in one that is mistyped, any part may be the password.
    try:
        url = make_url(settings.database)
    except (ArgumentError, ValueError):
        raise SettingsError(f"database: this is not a URL. {_FORMS}") from None
    if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
        if "@" in f"{url.host}{url.database}":
            raise SettingsError(f"database: the URL has more than one @. {_FORMS}")
        return Postgres(url)
    if url.drivername not in ("sqlite", "sqlite+pysqlite"):
        raise SettingsError(f"database: records are kept in SQLite, or in PostgreSQL through psycopg. {_FORMS}")
    if not url.database or url.database == ":memory:" or url.host or url.query:
        raise SettingsError(f"database: SQLite needs the path of a file, and takes no options. {_FORMS}")
    return Sqlite(Path(url.database).expanduser().absolute())
