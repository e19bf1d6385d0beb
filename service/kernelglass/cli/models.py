"""`kernelglass models`."""

import logging
from typing import TYPE_CHECKING

import click

from kernelglass.cli.flags import setting_flags, settings_from
from kernelglass.cli.render.text import printable, tell

if TYPE_CHECKING:
    from kernelglass.model import Model
    from kernelglass.registry import Snapshot


@click.command()
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes")
def models(demo: bool, **flags: str | None) -> None:
    """List the models in a folder. Exits non-zero if a version is broken."""
    settings = settings_from(flags, demo)
    from kernelglass.registry import Registry
    from kernelglass.registry.watcher_link import snapshots_of_servers

    logging.getLogger("kernelglass").addHandler(logging.NullHandler())  # what it would log is told below
    registry = Registry(settings).refresh()
    servers = snapshots_of_servers(settings)
    rows, faults, warnings = [], [], []
    for name, model in sorted(registry.snapshot.models.items()):
        for number, version in sorted(model.versions.items()):
            subject = f"{name}, version {number}"
            waits = []
            if version.waiting:
                waits = [f"{subject} is waiting: {version.waiting}"]
            elif reason := _wait_on(servers, name, number):
                waits = [f"{subject} is waiting on a running server: {reason}"]
            is_default = number == model.default_version and len(model.versions) > 1
            facts = _facts(registry.resolve(name, number).model) if version.digest else []
            label = f"{number} (default)" if is_default else str(number)
            label += " (not promoted)" if version.staged else ""
            rows.append([name, label, "waiting" if waits else version.state, *facts])
            warnings += waits + [f"{subject}: {note}" for note in model.notes + version.notes]
            if version.error:
                faults.append(f"{subject}: {version.error}")
    if rows:
        _print_table(rows)
    else:
        click.echo(printable(f'No models in "{settings.models}". Copy a fitted scikit-learn file, NAME.joblib, there.'))
    tell(*registry.snapshot.passed_over, *warnings, *faults)
    if faults:
        raise SystemExit(1)


def _wait_on(servers: list["Snapshot"], name: str, number: int) -> str | None:
    """Only a running server has seen the files change."""
    versions = [server.models[name].versions.get(number) for server in servers if name in server.models]
    return next((version.waiting for version in versions if version and version.waiting), None)


def _facts(model: "Model") -> list[str]:
    return [model.kind, model.task, str(len(model.features))]


def _print_table(rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = ("Model", "Version", "State", "Kind", "Task", "Features")
    table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(printable, row), style="red" if row[2] == "failed" else None)
    Console(markup=False, emoji=False, highlight=False).print(table)
