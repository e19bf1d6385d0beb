"""The record of decisions, in SQLite or PostgreSQL. Only `open_store` imports SQLAlchemy, so call it on first need."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from kernelglass.core.settings import Settings
from kernelglass.records.entries import Bucket, Decision, Id, Outcome, Page, Query, Record, Request

if TYPE_CHECKING:
    from kernelglass.records.store import Store

__all__ = ["Bucket", "Decision", "Id", "Outcome", "Page", "Query", "Record", "Request", "default_file", "open_store"]


def default_file(settings: Settings) -> Path:
    folder = Path(os.path.abspath(settings.models))  # a link keeps its name, wherever it points today
    return folder.parent / f"{folder.name}.db"


def open_store(settings: Settings) -> "Store":
    """Connects to nothing and makes nothing yet. Raises `SettingsError` if `database` makes no sense."""
    from kernelglass.records.database import database_of
    from kernelglass.records.store import Store

    return Store(database_of(settings))
