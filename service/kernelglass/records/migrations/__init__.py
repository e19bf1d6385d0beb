"""Brings a database up to this release. Each change of the tables is a file in `versions/`, which never changes."""

import threading
from pathlib import Path

from sqlalchemy import Connection, column, inspect, select, table

LATEST = "2"
_VERSION_TABLE = "kernelglass_version"  # Alembic's usual name may be another program's
REVISION = select(table(_VERSION_TABLE, column("version_num")))
_alembic = threading.Lock()  # it keeps the running migration in a global


def revision_of(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_VERSION_TABLE):
        return None
    return connection.scalar(REVISION)


def is_known(revision: str) -> bool:
    return revision.isdecimal() and int(revision) <= int(LATEST)


def upgrade(connection: Connection) -> None:
    """The caller's transaction must keep other processes from doing the same."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection, "version_table": _VERSION_TABLE})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    with _alembic:
        command.upgrade(config, LATEST)
