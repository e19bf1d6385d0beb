"""`kernelglass key`."""

import os
import secrets
from pathlib import Path

import click

from kernelglass.cli.flags import PathParamType
from kernelglass.cli.render.text import tell
from kernelglass.core.caller import RIGHTS
from kernelglass.core.keys import KEYS_FILE, caller_named, hash_of, keys_in_file, read_keys_file, written_where
from kernelglass.core.settings import variable_of
from kernelglass.core.where import where_in
from kernelglass.errors import SettingsError


@click.command()
@click.argument("name")
@click.option("--may", required=True, multiple=True, metavar="RIGHTS", help=f"Any of {','.join(RIGHTS)}.")
@click.option("--models", multiple=True, metavar="NAMES", help="The models that it opens, with commas. Default: all.")
@click.option("--where", multiple=True, metavar="COL=VALUE", help="Only training rows with this metadata. Repeatable.")
@click.option(
    "--api-keys-file",
    required=True,
    envvar=variable_of("api_keys_file"),
    type=PathParamType(dir_okay=False),
    help="The server's file of keys, which is made if it is missing.",
)
def key(name: str, may: tuple[str, ...], models: tuple[str, ...], where: tuple[str, ...], api_keys_file: Path) -> None:
    """Make an API key, print it once, and add its hash to the keys file.

    To revoke a key, delete its line. A running server follows the file.
    """
    caller = caller_named(name, ",".join(may), ",".join(models) if models else None)
    secret = secrets.token_hex(32)
    line = f"sha256:{hash_of(secret)} name={name}"
    if caller.models is not None:
        line += f" models={','.join(sorted(caller.models))}"
    if where:
        try:  # It may also be spelt as in the file.
            rows = where_in([each if "=" in each else each.replace(":", "=", 1) for each in where], "=")
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--where") from None
        line += f" where={written_where(rows)}"
    # The rights come last, so that no beginning of the line is a wider key.
    line += f" may={','.join(right for right in RIGHTS if caller.may(right))}"
    before = read_keys_file(api_keys_file) if os.path.exists(api_keys_file) else b""
    addition = os.fsencode(f"{line}\n" if before[-1:] in (b"", b"\n") else f"\n{line}\n")
    keys_in_file(before)  # The addition must not complete a line that was cut short.
    keys = keys_in_file(before + addition)
    _append(api_keys_file, addition)
    if sum(each.name == name for each in keys.values()) > 1:
        tell(f'Note: an earlier key is also called "{name}". It works until you delete its line.')
    click.echo(secret)


def _append(path: Path, addition: bytes) -> None:
    """One write in append mode, so that commands that run together lose no line."""
    try:
        with path.open("ab", buffering=0) as file:
            written = file.write(addition)
            if written < len(addition):  # Half a line could break the file, or lack its limits.
                file.truncate(file.tell() - written)
                raise SettingsError(f"{KEYS_FILE} has no room for another key. Free some space on its disk.")
    except OSError as error:
        raise SettingsError(
            f"{KEYS_FILE} cannot be written: {error.strerror}. Check its path and permissions."
        ) from None
