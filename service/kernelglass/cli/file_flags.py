"""The arguments and flags of the commands that run a registry model over a file."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelglass.cli.flags import Command, setting_flags, settings_from
from kernelglass.cli.threads import use_one_blas_thread

if TYPE_CHECKING:
    from kernelglass.registry import Served


def file_flags(command: Command) -> Command:
    file = click.Path(dir_okay=False, readable=False, allow_dash=True, path_type=Path)
    decorators = [
        click.argument("name"),
        click.argument("data", type=file),
        click.option("-o", "--output", type=file, help="Write to this file, whole or not at all."),
        click.option("--version", type=click.IntRange(0), metavar="N", help="Default: the one a server would use."),
        click.option("--keep-going", is_flag=True, help="Mark bad rows in the output instead of stopping."),
        setting_flags("models", "workers", "cache_dir", "compile_seconds", "compile_memory_bytes"),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def open_model(name: str, version: int | None, demo: bool, flags: dict[str, str | None]) -> tuple["Served", int]:
    """The model, and how many workers to use. Call it before anything imports NumPy."""
    settings = settings_from(flags, demo)
    use_one_blas_thread()
    from joblib import cpu_count

    from kernelglass.registry import Registry

    return Registry(settings).refresh(only=name).resolve(name, version), settings.workers or cpu_count()
