"""`kernelglass outcomes`."""

from functools import partial
from pathlib import Path

import click

from kernelglass.cli.flags import PathParamType, encoding_flag, server_flag, setting_flags
from kernelglass.cli.record_sources import open_records
from kernelglass.cli.render.text import naming_data_file, printable, tell
from kernelglass.core.progress import progress, showing_progress

_AT_A_TIME = 5000


@click.command()
@click.argument("name")
@click.argument("data", type=PathParamType(dir_okay=False, readable=False, allow_dash=True))
@click.option("--id-column", metavar="COL", help='The column of the callers\' ids. Default: "record", else "id".')
@click.option("--target", metavar="COL", default="outcome", help='The column of outcomes. Default: "outcome".')
@encoding_flag
@server_flag
@setting_flags("models", "database", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def outcomes(
    name: str, data: Path, id_column: str | None, target: str, server: str | None, **flags: str | None
) -> None:
    """Attach what really happened to a model's records, from a data file.

    A later outcome corrects an earlier one, so a file may be sent again. Ids without a record are listed, one a line.
    """
    from kernelglass.offline.scoring.run import counted
    from kernelglass.tables import open_table
    from kernelglass.tables.outcomes import COLUMNS, OutcomeRows

    path = Path("/dev/stdin") if str(data) == "-" else data
    names = [*COLUMNS, target, id_column or ""]
    matched, unmatched = 0, []
    with (
        open_records(name, server, flags) as source,
        naming_data_file(data),
        open_table(path, aliases=names, needs_header=True) as table,
        showing_progress(),
    ):
        for reply in OutcomeRows(table, id_column, target).send(partial(source.outcomes, name), _AT_A_TIME):
            matched += reply["matched"]
            unmatched += reply["unmatched"]
            progress(counted(matched, "outcome"), table.bytes_read, table.total_bytes)
    for missing in unmatched:
        click.echo(printable(str(missing)))
    if table.totals_remark:
        tell(f"Note: {table.totals_remark}")
    tell(f"Attached {counted(matched, 'outcome')}." + f" {len(unmatched):,} matched no record." * bool(unmatched))
    if unmatched and not matched:
        raise SystemExit(1)
