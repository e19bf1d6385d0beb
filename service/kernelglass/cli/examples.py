"""`kernelglass examples`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import click

from kernelglass.cli.flags import (
    PathParamType,
    checked_output_suffix,
    client_of,
    force_flag,
    server_flag,
    setting_flags,
    settings_from,
)
from kernelglass.cli.render.text import printable, tell
from kernelglass.core.where import where_in

_SHOWN = 50
_WIDEST_VALUES = 70

Example = dict[str, Any]


@click.command()
@click.argument("name")
@click.option("--doubtful", is_flag=True, help="Only those whose label is in doubt, most doubtful first.")
@click.option("--id", "own_id", metavar="ID", help="Only the example with this id.")
@click.option("--where", multiple=True, metavar="COL=VALUE", help="Only examples with this metadata. Repeatable.")
@click.option("--version", type=click.IntRange(0), metavar="N", help="Default: the default version.")
@click.option(
    "-o",
    "--output",
    type=PathParamType(dir_okay=False, readable=False, allow_dash=True),
    help="Write them all to this CSV or Parquet file.",
)
@force_flag
@server_flag
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def examples(
    name: str,
    doubtful: bool,
    own_id: str | None,
    where: tuple[str, ...],
    version: int | None,
    output: Path | None,
    force: bool,
    server: str | None,
    **flags: str | None,
) -> None:
    """List the examples that a model holds, or those whose label is in doubt."""
    from kernelglass.offline.records.export import export_examples
    from kernelglass.offline.scoring.run import counted

    checked_output_suffix(output)
    with _listed(name, version, server, flags, id=own_id, where=_conditions(where), doubtful=doubtful) as found:
        if output is None:
            _show(list(islice(found, _SHOWN + 1)), doubtful)
            return
        count = export_examples(found, output, force)
    tell(f"Wrote {counted(count, 'example')} to {output}.")


def _conditions(pairs: tuple[str, ...]) -> dict[str, list[str]]:
    try:
        return where_in(pairs, "=")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--where") from None


@contextmanager
def _listed(
    name: str, version: int | None, server: str | None, flags: Mapping[str, str | None], **query: Any
) -> Iterator[Iterator[Example]]:
    if server is not None:
        with client_of(server, flags) as client:
            yield client.examples(name, version=version, **query)
        return
    settings = settings_from(flags, demo=False)
    from kernelglass.registry import Registry
    from kernelglass.service.examples import examples as examples_of

    yield examples_of(Registry(settings).refresh(only=name).resolve(name, version), **query)


def _show(found: list[Example], doubtful: bool) -> None:
    if not found:
        tell("No label is in doubt." if doubtful else "No example matches.")
        return
    keys = ["training_row", "id", "label", *(["suggested"] if doubtful else [])]
    rows = [[*keys, "values"]]
    for example in found[:_SHOWN]:
        known = (example.get("metadata") or {}) | (example.get("features") or {})
        values = ", ".join(f"{name}={value}" for name, value in known.items() if value is not None)
        clipped = values if len(values) <= _WIDEST_VALUES else values[: _WIDEST_VALUES - 3] + "..."
        rows.append([printable("" if cell is None else str(cell)) for cell in (*map(example.get, keys), clipped)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())
    if len(found) > _SHOWN:
        tell(f"These are the first {_SHOWN}. -o FILE writes them all.")
