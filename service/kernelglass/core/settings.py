"""The one table of options. Flags, `KERNELGLASS_*` variables and the settings reference all come from it."""

import os
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from kernelglass.core.paths import local_path
from kernelglass.errors import SettingsError

_PREFIX = "KERNELGLASS_"
CLIENT_KEY_VARIABLE = _PREFIX + "API_KEY"  # no setting: the key that a command with --server sends
_SWITCH = dict.fromkeys(("true", "on", "yes", "1"), True) | dict.fromkeys(("false", "off", "no", "0"), False)


def _option(
    default: Any, description: str, *, least: int = 1, most: int = 2**63 - 1, secret: bool = False, quiet: bool = False
) -> Any:
    """A row of the table. `least` and `most` bound a number.

    A `secret` has no flag, which `ps` would show. The repr omits it, and a `quiet` one, which may hold a password.
    """
    metadata = {"description": description, "least": least, "most": most, "secret": secret}
    return field(default=default, repr=not (secret or quiet), metadata=metadata)


@dataclass(frozen=True, kw_only=True)
class Settings:
    models: Path = _option(Path("models"), "The registry folder.")
    cache_dir: Path | None = _option(None, "Where compiled models go. Default: kernelglass in the user's cache folder.")
    database: str | None = _option(
        None, "The URL of the records' database. Default: models.db for models/.", quiet=True
    )
    host: str = _option("127.0.0.1", "The address to listen on.")
    port: int = _option(8000, "The port to listen on; 0 takes a free one.", least=0, most=65535)
    workers: int | None = _option(None, "Worker processes. Default: the CPUs that this process may use.")
    threads: int = _option(2, "Heavy requests that one worker computes at a time. Light ones go past them.")
    queue_length: int = _option(16, "Heavy requests that may wait in one worker. Further ones get 503.")
    queue_seconds: int = _option(10, "How long a request may wait for its turn before it gets 503.")
    deadline_seconds: int = _option(50, "How long a request may wait and compute before it is stopped.", most=86_400)
    stall_seconds: int = _option(10, "How long a client may stall within a request or a reply before it is cut off.")
    default_model: str | None = _option(None, "The model for requests that name none.")
    api_keys: str | None = _option(None, "API keys, separated by commas. Requests then need one.", secret=True)
    api_keys_file: Path | None = _option(None, "A file of API keys, one a line. Requests then need one.")
    open: bool = _option(False, "Whether to serve beyond this machine without keys. Anyone may then see training rows.")
    published_host: str | None = _option(None, "In a container: the host's address that its port is published on.")
    allowed_hosts: str | None = _option(None, "Further Host names for a server without keys, separated by commas.")
    cors_origins: str | None = _option(None, "Origins whose pages may call the server, separated by commas, or *.")
    request_log: bool = _option(True, "Whether each request gets a line of JSON on standard output.")
    max_body_bytes: int = _option(32 * 2**20, "The largest request body.")
    max_upload_bytes: int = _option(2**30, "The largest model that may be pushed, before and after unzipping.")
    max_predict_rows: int = _option(10_000, "The most instances in one prediction request.")
    max_explain_rows: int = _option(256, "The most instances in one explanation request.")
    max_work: int = _option(3 * 10**11, "The most arithmetic for one request, in multiply-adds of a matrix product.")
    max_reply_values: int = _option(5_000_000, "The most values in one reply.")
    max_reply_bytes: int = _option(128 * 2**20, "The largest reply, as JSON.")
    compile_seconds: int = _option(600, "The time that compiling one model file may take.")
    compile_memory_bytes: int = _option(8 * 2**30, "The memory that compiling one model file may take.")


OPTIONS: dict[str, Field[Any]] = {option.name: option for option in fields(Settings)}
FLAGS = [name for name, option in OPTIONS.items() if not option.metadata["secret"]]


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")


def variable_of(name: str) -> str:
    return _PREFIX + name.upper()


def type_of(name: str) -> Any:
    """`bool`, `int`, `str` or `Path`, whether or not the option may also be None."""
    declared = OPTIONS[name].type
    return (get_args(declared) or [declared])[0]


def load_settings(
    flags: Mapping[str, str | None] | None = None, environment: Mapping[str, str] = os.environ
) -> Settings:
    """A flag wins over its variable, and that over the default. An empty variable counts as unset."""
    values = {}
    for name in OPTIONS:
        variable = variable_of(name)
        if (text := (flags or {}).get(name)) is not None:
            values[name] = _parse(name, text, flag_of(name))
        elif (text := environment.get(variable, "").strip()) and not _set_by_kubernetes(variable, text):
            values[name] = _parse(name, text, variable)
    return Settings(**values)


def settings_from_keywords(keywords: Mapping[str, Any]) -> Settings:
    """A keyword wins over its variable, unless it is None."""
    values = {}
    for name, value in keywords.items():
        if name not in OPTIONS:
            likely = get_close_matches(name, OPTIONS, n=1)
            advice = f"Did you mean {likely[0]}?" if likely else f"The settings are {', '.join(OPTIONS)}."
            raise SettingsError(f"{name} is not a setting. {advice}")
        if value is not None:
            values[name] = _parse(name, _as_text(name, value), name)
    overridden = {variable_of(name) for name in values}
    environment = {variable: text for variable, text in os.environ.items() if variable not in overridden}
    return replace(load_settings(environment=environment), **values)


def _as_text(name: str, value: Any) -> str:
    """As a flag would give it. A setting that is separated by commas may be a list."""
    if type_of(name) is not str:
        return str(value)
    parts = value if isinstance(value, list | tuple | set) else [value]
    if not all(isinstance(part, str) for part in parts):
        raise SettingsError(f"{name}: expected text, or a list of texts.")
    return ",".join(parts)


def unknown_variables(environment: Mapping[str, str] = os.environ) -> list[str]:
    """Variables that look like settings and are none: most likely misspelt."""
    known = {CLIENT_KEY_VARIABLE, *map(variable_of, OPTIONS)}
    return sorted(
        variable
        for variable, text in environment.items()
        if variable.startswith(_PREFIX) and variable not in known and not _set_by_kubernetes(variable, text)
    )


def _set_by_kubernetes(variable: str, text: str) -> bool:
    # A Service named kernelglass gives every pod KERNELGLASS_PORT=tcp://..., KERNELGLASS_SERVICE_HOST and more.
    is_address = text.startswith("tcp://") and "_PORT" in variable
    return is_address or variable.startswith((_PREFIX + "SERVICE_", _PREFIX + "PORT_"))


def _parse(name: str, text: str, source: str) -> Any:
    if not text.strip():
        raise SettingsError(f"{source} is empty. Give it a value, or leave it out.")
    if type_of(name) is Path:
        return local_path(os.path.expanduser(text), source)
    if type_of(name) is str:
        return text
    if type_of(name) is bool:
        if text.lower() not in _SWITCH:
            raise SettingsError(f"{source}: expected true or false, got {text!r}.")
        return _SWITCH[text.lower()]
    least, most = OPTIONS[name].metadata["least"], OPTIONS[name].metadata["most"]
    try:
        number = int(text)
    except ValueError:
        raise SettingsError(f"{source}: expected a whole number, got {text!r}.") from None
    if not least <= number <= most:
        bound = f"at least {least}" if number < least else f"at most {most}"
        raise SettingsError(f"{source}: expected {bound}, got {number}.")
    return number
