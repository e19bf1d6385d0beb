"""`kernelglass models`."""

import logging
from typing import Any

import click

from kernelglass.cli.flags import setting_flags, settings_from
from kernelglass.cli.render.text import printable, tell


@click.command()
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes")
def models(demo: bool, **flags: str | None) -> None:
    """List the models in a folder. Exits non-zero if a version is broken."""
    settings = settings_from(flags, demo)
    from kernelglass.registry import Registry
    from kernelglass.registry.scan import VersionKey
    from kernelglass.service.inference import Inference

    logging.getLogger("kernelglass").addHandler(logging.NullHandler())  # what it would log is told below
    registry = Registry(settings)
    registry.refresh()
    inference = Inference(registry, settings)
    waits = registry.waits_of_servers()
    rows, faults, warnings = [], [], []
    for model in inference.listing()["models"]:
        name = model["name"]
        for entry in model["versions"]:
            version, state = entry["version"], entry["state"]
            facts = _facts(inference.card(inference.resolve(name, version))) if state == "ready" else []
            is_default = version == model["default_version"] and len(model["versions"]) > 1
            if reason := entry.get("waiting"):
                state = "waiting"
                warnings.append(f"{name}, version {version} is waiting: {reason}")
            elif reason := waits.get(VersionKey(name, version)):
                state = "waiting"
                warnings.append(f"{name}, version {version} is waiting on a running server: {reason}")
            rows.append([name, f"{version} (default)" if is_default else str(version), state, *facts])
            warnings += [f"{name}, version {version}: {note}" for note in entry.get("warnings", ())]
            if "error" in entry:
                faults.append(f"{name}, version {version}: {entry['error']}")
    if rows:
        _print_table(rows)
    else:
        click.echo(printable(f'No models in "{settings.models}". Copy a fitted scikit-learn file, NAME.joblib, there.'))
    tell(*registry.snapshot.passed_over, *warnings, *faults)
    if faults:
        raise SystemExit(1)


def _facts(card: dict[str, Any]) -> list[str]:
    return [card["kind"], card["task"], str(len(card["features"]))]


def _print_table(rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    headers = ("Model", "Version", "State", "Kind", "Task", "Features")
    table = Table(*(Column(header, overflow="fold") for header in headers), box=box.SIMPLE_HEAD, show_edge=False)
    for row in rows:
        table.add_row(*map(printable, row), style="red" if row[2] == "failed" else None)
    Console(markup=False, emoji=False, highlight=False).print(table)
