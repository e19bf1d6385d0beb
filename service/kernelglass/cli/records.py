"""`kernelglass records`."""

from datetime import datetime
from itertools import islice
from pathlib import Path

import click

from kernelglass.cli.flags import PathParamType, checked_output_suffix, force_flag, server_flag, setting_flags
from kernelglass.cli.record_sources import Record, count_for_progress, open_records, period_flags, with_progress
from kernelglass.cli.render.text import printable, tell
from kernelglass.core.progress import showing_progress

_SHOWN = 50


@click.command()
@click.argument("name")
@click.option("--id", "own_id", metavar="ID", help="Only records with this id of the caller's.")
@period_flags
@click.option("--version", type=click.IntRange(0), metavar="N", help="Only records that this version decided.")
@click.option("--prediction", metavar="LABEL", help="Only records with this answer.")
@click.option(
    "-o",
    "--output",
    type=PathParamType(dir_okay=False, readable=False, allow_dash=True),
    help="Write them all to this CSV or Parquet file, with their instances.",
)
@force_flag
@server_flag
@setting_flags("models", "database", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def records(
    name: str,
    own_id: str | None,
    since: datetime | None,
    until: datetime | None,
    version: int | None,
    prediction: str | None,
    output: Path | None,
    force: bool,
    server: str | None,
    **flags: str | None,
) -> None:
    """Find a model's recorded decisions, newest first, or export them."""
    from kernelglass.offline.records.export import export
    from kernelglass.offline.scoring.run import counted

    checked_output_suffix(output)
    with open_records(name, server, flags) as source:
        found = source.records(name, id=own_id, since=since, until=until, version=version, prediction=prediction)
        if output is None:
            _show(list(islice(found, _SHOWN + 1)))
            return
        is_countable = own_id is None and prediction is None
        with showing_progress(str(output) != "-"):
            total = count_for_progress(source, name, since, until, version) if is_countable else None
            count = export(with_progress(found, total), output, force)
    tell(f"Wrote {counted(count, 'record')} to {output}.")


def _show(found: list[Record]) -> None:
    """Plain columns, so that no record's id is folded or cut where it is to be copied."""
    if not found:
        tell("No record matches.")
        return
    keys = ("record", "time", "id", "version", "prediction", "outcome")
    rows = [list(keys)]
    for record in found[:_SHOWN]:
        shown = record | {"time": record["time"][:19] + "Z"}
        rows.append(["" if shown[key] is None else printable(str(shown[key])) for key in keys])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    if len(found) > _SHOWN:
        tell(f"These are the newest {_SHOWN}. -o FILE writes them all.")
