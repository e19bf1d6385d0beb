"""`kernelglass edit`."""

from pathlib import Path
from typing import Any

import click

from kernelglass.cli.flags import PathParamType, client_of, encoding_flag, server_flag, setting_flags, settings_from
from kernelglass.cli.render.text import naming_data_file, printable

Entries = list[dict[str, Any]]


def _relabellings(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Entries:
    pairs = [text.partition("=") for text in given]
    if not all(row and label for row, _, label in pairs):
        raise click.BadParameter("expected an id and a label, as in T-17=billing.")
    return [{"id": row, "label": label} for row, _, label in pairs]


@click.command()
@click.argument("name")
@click.option("--add", type=PathParamType(dir_okay=False, readable=False), help="A data file of new rows.")
@click.option("--relabel", multiple=True, metavar="ID=LABEL", callback=_relabellings, help="Repeatable.")
@click.option("--remove", multiple=True, metavar="ID", help="Repeatable.")
@click.option("--id-column", metavar="COL", default="id", help='The column of --add with the ids. Default: "id".')
@click.option("--target", metavar="COL", default="label", help='The column of --add with the labels. Default: "label".')
@click.option("--base", type=click.IntRange(0), metavar="N", help="Refuse unless this version is the default.")
@encoding_flag
@server_flag
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def edit(
    name: str,
    add: Path | None,
    relabel: Entries,
    remove: tuple[str, ...],
    id_column: str,
    target: str,
    base: int | None,
    server: str | None,
    **flags: str | None,
) -> None:
    """Add, relabel and remove a model's examples. The result is its new default version."""
    if not (add or relabel or remove):
        raise click.UsageError("Give --add, --relabel or --remove.")
    from kernelglass.tables.additions import features_on, read_additions

    def changes(card: dict[str, Any], features: tuple[Any, ...]) -> dict[str, Any]:
        rows: Entries = []
        if add is not None:
            with naming_data_file(add):
                rows = read_additions(add, card, features, id_column, target)
        return {"add": rows, "relabel": relabel, "remove": list(remove)}

    if server is None:
        settings = settings_from(flags, demo=False)
        from kernelglass.examples.edit import read_edit
        from kernelglass.registry import Registry
        from kernelglass.service.edits import Edits
        from kernelglass.service.inference import card

        registry = Registry(settings).refresh(name)
        served = registry.resolve(name)
        reply, _ = Edits(registry, settings).edit(name, read_edit(changes(card(served), served.model.features)), base)
    else:
        with client_of(server, flags) as client:
            shown = client.card(name)
            reply = client.edit(name, **changes(shown, features_on(shown)), base=base)
    state = "It is the default." if reply["default"] else "A later one is the default."
    click.echo(printable(f"{reply['name']} has this edit in version {reply['version']}. {state}"))
