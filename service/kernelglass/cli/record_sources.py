"""The records of the local database or of a server, behind one face, for the commands that use them."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from kernelglass.cli.flags import Command, client_of, settings_from
from kernelglass.core.progress import is_shown, progress
from kernelglass.core.times import TIME_FORMS, read_time

if TYPE_CHECKING:
    from kernelglass.client import Client
    from kernelglass.service.records import Records

Record = dict[str, Any]
_REPORT_EVERY = 1000


def period_flags(command: Command) -> Command:
    command = click.option("--until", type=read_time, metavar="TIME", help="Only records before this time.")(command)
    return click.option("--since", type=read_time, metavar="TIME", help=f"Only records from {TIME_FORMS}.")(command)


@contextmanager
def open_records(
    name: str, server: str | None, flags: Mapping[str, str | None], *, redacting: bool = True
) -> Iterator["Client | Records"]:
    """A server redacts in any case. Locally, a command that shows no instance may have them whole."""
    if server is not None:
        with client_of(server, flags) as client:
            yield client
        return
    settings = settings_from(flags, demo=False)
    from kernelglass.registry import Registry
    from kernelglass.service.inference import Inference
    from kernelglass.service.records import Records
    from kernelglass.service.replay import Replay

    inference = Inference(Registry(settings).refresh(only=name), settings)
    with closing(inference.recorder.store):
        yield Records(inference, Replay(inference, settings), redacting=redacting)


def count_for_progress(
    source: "Client | Records", name: str, since: datetime | None, until: datetime | None, version: int | None = None
) -> int | None:
    """Counting takes a moment, so it is left out where nobody sees the bar."""
    if not is_shown():
        return None
    timeline = source.timeline(name, since=since, until=until, version=version)
    return sum(bucket["records"] for bucket in timeline["buckets"])


def with_progress(records: Iterator[Record], total: int | None) -> Iterator[Record]:
    for done, record in enumerate(records, 1):
        if done % _REPORT_EVERY == 0:
            progress(f"Read {done:,} records", done, total)
        yield record
