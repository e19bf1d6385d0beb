"""The record of decisions, in SQLite or PostgreSQL. Only `open_store` imports SQLAlchemy, so call it on first need."""

from typing import TYPE_CHECKING

from kernelglass.core.settings import Settings
from kernelglass.records.entries import Bucket, Decision, Id, Outcome, Page, Query, Record, Request

if TYPE_CHECKING:
    from kernelglass.records.store import Store

__all__ = ["Bucket", "Decision", "Id", "Outcome", "Page", "Query", "Record", "Request", "open_store"]


def open_store(settings: Settings) -> "Store":
    """Connects to nothing and makes nothing yet. Raises `SettingsError` if `database` makes no sense."""
    from kernelglass.records.database import database_of
    from kernelglass.records.store import Store

    return Store(database_of(settings))
