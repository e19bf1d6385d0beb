"""The flags that several commands share, and the settings and model that they lead to."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import kernelglass
from kernelglass.cli.render.text import printable, tell
from kernelglass.core.charsets import known_encoding, reading_text
from kernelglass.core.paths import local_path
from kernelglass.core.settings import (
    CLIENT_KEY_VARIABLE,
    OPTIONS,
    Settings,
    flag_of,
    load_settings,
    type_of,
    unknown_variables,
    variable_of,
)
from kernelglass.errors import InvalidInputError, SettingsError

if TYPE_CHECKING:
    from kernelglass.client import Client
    from kernelglass.registry import Served

Command = Callable[..., Any]
_PLACEHOLDERS = {bool: "[true|false]", int: "N", str: "TEXT", Path: "DIR"}


class PathParamType(click.Path):
    """The type of every argument and flag that names a file."""

    def __init__(self, **checks: Any) -> None:
        super().__init__(path_type=Path, **checks)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            local_path(value, "it")
        except SettingsError as error:
            self.fail(str(error), param, ctx)
        return super().convert(value, param, ctx)


force_flag = click.option("--force", is_flag=True, help="Let -o replace a file that is not this command's own output.")
scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster there, such as tcp://HOST:8786."
)
server_flag = click.option(
    "--server",
    metavar="URL",
    help=f"Work on the server there, with the key in {CLIENT_KEY_VARIABLE}. Default: on the local folder.",
)
baseline_flag = click.option(
    "--baseline",
    type=PathParamType(exists=True, dir_okay=False),
    help="The rows that attributions compare with. Default: some that stand for the training data.",
)


def _use_encoding(context: click.Context, _option: click.Parameter, name: str | None) -> None:
    encoding = None if name is None else known_encoding(name)
    if name is not None and encoding is None:
        raise click.BadParameter(f"{name!r} is no encoding of text. Give one such as utf-8 or windows-1250.")
    context.with_resource(reading_text(encoding, lambda remark: tell(f"Note: {remark} --encoding names another.")))


encoding_flag = click.option(
    "--encoding",
    metavar="NAME",
    expose_value=False,
    callback=_use_encoding,
    help="Of the data files, such as windows-1250. Default: worked out from the text.",
)


def index_flags(command: Command) -> Command:
    about = "The share of the true neighbours that the index must find. Default: 0.95."
    share = click.FloatRange(0, 1, min_open=True, max_open=True)
    command = click.option("--recall", type=share, metavar="SHARE", help=about)(command)
    about = "Find neighbours by a graph (hnsw) or by hashing (lsh): quicker among many wide rows, but not exact."
    return click.option("--index", type=click.Choice(["hnsw", "lsh"]), help=about)(command)


def threshold_flags(command: Command) -> Command:
    command = click.option("--positive", metavar="CLASS", help="The class that the threshold is about.")(command)
    about = "With two classes: answer --positive where its probability, or else its score, is at least T."
    return click.option("--threshold", type=float, metavar="T", help=about)(command)


def cost_flag(about: str) -> Callable[[Command], Command]:
    return click.option("--cost", metavar="CLASS=COST", multiple=True, callback=_costs, help=about)


def _costs(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> dict[str, float] | None:
    return numbers_by_class(texts, "write CLASS=COST with a cost above 0, such as bad=5.") or None


def numbers_by_class(texts: tuple[str, ...], advice: str) -> dict[str, float]:
    try:
        weights = {name: float(number) for name, _, number in (text.rpartition("=") for text in texts)}
        if all(name and 0 < weight < math.inf for name, weight in weights.items()):
            return weights
    except ValueError:
        pass
    raise click.BadParameter(advice)


def setting_flags(*names: str, demo: bool = True) -> Callable[[Command], Command]:
    """Give a command a flag for each named setting, and `--demo`. Values stay text until `settings_from`."""

    def decorate(command: Command) -> Command:
        for name in reversed(names):
            option = OPTIONS[name]
            default = "" if option.default is None else f" Default: {option.default}."
            about = option.metadata["description"] + default
            placeholder = "FILE" if name.endswith("_file") else _PLACEHOLDERS[type_of(name)]
            alone: dict[str, Any] = {}
            if type_of(name) is bool:  # --open is short for --open true
                alone = {"is_flag": False, "flag_value": "true"}
            command = click.option(flag_of(name), name, metavar=placeholder, help=about, **alone)(command)
        if not demo:  # a command that writes must leave the demos alone
            return command
        return click.option("--demo", is_flag=True, help="Use the demo models that come with kernelglass.")(command)

    return decorate


def settings_from(flags: Mapping[str, str | None], demo: bool) -> Settings:
    """The settings of a command that reads the registry folder, which therefore has to exist."""
    for variable in unknown_variables():
        likely = get_close_matches(variable, [variable_of(name) for name in OPTIONS], n=1, cutoff=0.85)
        hint = f" Did you mean {likely[0]}?" if likely else ""
        tell(f"Warning: {variable} is not a setting and has no effect.{hint}")
    settings = load_settings(flags)
    if demo:
        if flags.get("models") is not None:
            raise SettingsError("--demo and --models each name a folder. Give one of them.")
        settings = replace(settings, models=_demo_folder())
    _check_folder(settings.models)
    return settings


def client_of(server: str, flags: Mapping[str, str | bool | None]) -> "Client":
    """For a command with `--server`. `flags` are those that it has for a local folder."""
    from kernelglass.client import Client

    for name, value in flags.items():
        if value:
            raise SettingsError(f"{flag_of(name)} is for a local folder. Leave it out, or leave out --server.")
    return Client(server, api_key=os.environ.get(CLIENT_KEY_VARIABLE))


def file_flags(command: Command) -> Command:
    """Those of the commands that run a model over a data file, or over its own rows."""
    file = PathParamType(dir_okay=False, readable=False, allow_dash=True)
    decorators = [
        click.argument("name"),
        click.argument("data", type=file, required=False),
        click.option(
            "--like", metavar="ID", multiple=True, help="In place of DATA: the stored row with this id. Repeatable."
        ),
        click.option("-o", "--output", type=file, help="Write to this file, whole or not at all."),
        force_flag,
        encoding_flag,
        click.option("--version", type=click.IntRange(0), metavar="N", help="Default: the one a server would use."),
        click.option("--keep-going", is_flag=True, help="Mark bad rows in the output instead of stopping."),
        setting_flags("models", "workers", "cache_dir", "compile_seconds", "compile_memory_bytes"),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def checked_output_suffix(output: Path | None) -> str:
    """The ending of -o that names its format. One that promises another format than CSV or Parquet is refused."""
    from kernelglass.offline.scoring.output_file import format_suffix

    suffix = "" if output is None else format_suffix(output)
    if suffix in (".xlsx", ".xls", ".json", ".jsonl", ".ndjson"):
        raise click.UsageError(f"The output is CSV or Parquet, not {suffix}. End -o in .csv, .csv.gz or .parquet.")
    return suffix


def check_rows_named(data: Path | None, like: Sequence[str], **for_files: object) -> None:
    """`for_files` are the flags that mean nothing without a data file."""
    if (data is None) != bool(like):
        raise click.UsageError("Give either a data file, DATA, or the ids of stored rows with --like.")
    for name, value in for_files.items():
        if like and value:
            raise click.UsageError(f"{flag_of(name)} is for a data file. Leave it out, or leave out --like.")


@contextmanager
def naming_liked_rows(like: Sequence[str]) -> Iterator[None]:
    """A fault names its row by the flag that asked for it, since there is no line to name."""
    try:
        yield
    except InvalidInputError as error:
        fault = error.errors[0]
        if fault.row is None and fault.feature != "like":
            raise
        flag = "--like" if fault.row is None else f"--like {like[fault.row]}"
        raise click.ClickException(printable(f"{flag}: {fault.message}")) from None


def open_model(name: str, version: int | None, demo: bool, flags: dict[str, str | None]) -> tuple["Served", int]:
    """The model, and how many workers to use. Call it before anything imports NumPy."""
    settings = settings_from(flags, demo)
    use_one_blas_thread()
    from joblib import cpu_count

    from kernelglass.registry import Registry

    return Registry(settings).refresh(only=name).resolve(name, version), settings.workers or cpu_count()


def use_one_blas_thread() -> None:
    """Workers already fill the cores. BLAS reads these once, when it loads, so call this before importing NumPy."""
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ.setdefault(f"{library}_THREADS", "1")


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


among_flag = click.option(
    "--among", metavar="COL=VALUE", multiple=True, help="Use only the training rows with this metadata. Repeatable."
)


def filtered_by(served: "Served", among: tuple[str, ...]) -> "Served":
    from kernelglass.core.where import where_in
    from kernelglass.service.filtering import filtered

    try:
        where = where_in(among, "=")
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--among") from None
    return filtered(served, where=where)
