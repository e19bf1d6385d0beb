"""`kernelglass erase`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import click

from kernelglass.cli.flags import client_of, server_flag, setting_flags, settings_from
from kernelglass.cli.render.text import printable
from kernelglass.core.where import where_in

Report = dict[str, Any]


@click.command()
@click.argument("name")
@click.option("--id", "ids", metavar="ID", multiple=True, help="The id of a row or of records. Repeatable.")
@click.option("--where", metavar="COL=VALUE", multiple=True, help="The rows with this metadata. Repeatable.")
@click.option("--yes", is_flag=True, help="Erase without asking.")
@server_flag
@setting_flags("models", "database", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def erase(
    name: str, ids: tuple[str, ...], where: tuple[str, ...], yes: bool, server: str | None, **flags: str | None
) -> None:
    """Erase training rows from every version, cache and record of a model. It cannot be undone.

    It shows its plan first. If it is interrupted, run it again.
    """
    if bool(ids) == bool(where):
        raise click.UsageError("Say which rows to erase, with either --id or --where.")
    try:
        chosen = {"ids": list(ids)} if ids else {"where": where_in(where, "=")}
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--where") from None
    with _eraser(server, flags) as eraser:
        run = partial(eraser, name, **chosen)
        plan = run()
        for line in _lines(name, plan):
            click.echo(printable(line))
        if not (yes or (sys.stdin.isatty() and click.confirm("Erase for good?"))):
            click.echo("Nothing was erased. To erase, add --yes.")
            return
        report = run(confirm=True, plan=plan["plan"])
    if report["new_version"] is not None:
        click.echo(printable(f"The default of {name} is version {report['new_version']}."))
    if not report["done"]:
        raise click.ClickException("What was found is erased, but the unchecked versions may still hold the rows.")
    click.echo("Erased.")


@contextmanager
def _eraser(server: str | None, flags: dict[str, str | None]) -> Iterator[Callable[..., Report]]:
    if server is not None:
        with client_of(server, flags) as client:
            yield client.erase
        return
    settings = settings_from(flags, demo=False)
    from kernelglass.registry import Registry
    from kernelglass.service.erasure import Erasure
    from kernelglass.service.recording import Recorder

    yield Erasure(Registry(settings), Recorder(settings), settings).erase


def _lines(name: str, plan: Report) -> Iterator[str]:
    yield f"Training rows of {name} to erase: {plan['rows']:,}"
    yield f"Records to delete: {plan['records']:,}"
    yield f"Versions to delete: {', '.join(map(str, plan['deleted_versions'])) or 'none'}"
    if plan["deleted_versions"]:
        yield "Each is deleted whole, for every key and tenant, and nobody can roll back to it."
    if plan["kept_versions"]:
        yield f"Versions to delete from the database: {', '.join(map(str, plan['kept_versions']))}"
    if plan["drafts"]:
        yield f"Drafts of killed pushes and edits to delete: {plan['drafts']}"
    if plan["new_version"] is not None:
        yield f"New default, without the rows: version {plan['new_version']}"
    for each in plan["unchecked"]:
        yield f"Unchecked: version {each['version']}. {each['reason']}"
