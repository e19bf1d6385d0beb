"""Flags made from the settings table, and the settings that a command runs with."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

import kernelglass
from kernelglass.cli.render.text import printable
from kernelglass.errors import SettingsError
from kernelglass.settings import OPTIONS, Settings, flag_of, load_settings, type_of, unknown_variables, variable_of

Command = Callable[..., Any]
_PLACEHOLDERS = {bool: "true|false", int: "N", str: "TEXT", Path: "DIR"}


def setting_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command `--demo` and a flag for each named setting. Values stay text until `settings_from`."""

    def decorate(command: Command) -> Command:
        for name in reversed(names):
            option = OPTIONS[name]
            default = "" if option.default is None else f" Default: {option.default}."
            about = option.metadata["description"] + default
            placeholder = "FILE" if name.endswith("_file") else _PLACEHOLDERS[type_of(name)]
            command = click.option(flag_of(name), name, metavar=placeholder, help=about)(command)
        return click.option("--demo", is_flag=True, help="Use the demo models that come with kernelglass.")(command)

    return decorate


def settings_from(flags: Mapping[str, str | None], demo: bool) -> Settings:
    """The settings of a command that reads the registry folder, which therefore has to exist."""
    for variable in unknown_variables():
        likely = get_close_matches(variable, [variable_of(name) for name in OPTIONS], n=1, cutoff=0.85)
        hint = f" Did you mean {likely[0]}?" if likely else ""
        click.echo(f"Warning: {printable(variable)} is not a setting and has no effect.{hint}", err=True)
    settings = load_settings(flags)
    if demo:
        if flags.get("models") is not None:
            raise SettingsError("--demo and --models each name a folder. Give one of them.")
        settings = replace(settings, models=_demo_folder())
    _check_folder(settings.models)
    return settings


def _demo_folder() -> Path:
    package = Path(kernelglass.__file__).parent
    in_wheel = package / "demo_models"
    return in_wheel if in_wheel.is_dir() else package.parent.parent / "models"


def _check_folder(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except FileNotFoundError:
        raise SettingsError(
            f'The models folder "{folder}" does not exist. Create it, name another with --models, or try --demo.'
        ) from None
    except NotADirectoryError:
        raise SettingsError(f'"{folder}" is a file. Give --models the folder that holds your model files.') from None
    except OSError as error:
        raise SettingsError(f'Cannot read the models folder "{folder}": {error.strerror}.') from None
