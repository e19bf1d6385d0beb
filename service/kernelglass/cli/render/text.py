"""Text from files and flags, made safe to show in a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from kernelglass.errors import InvalidInputError, UnreadableInputError


def printable(text: str) -> str:
    """One line, with control characters spelled out so that they cannot move the cursor or set colours."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def tell(*lines: str) -> None:
    """On standard error, apart from the output."""
    for line in lines:
        click.echo(printable(line), err=True)


@contextmanager
def naming_data_file(path: Path | None) -> Iterator[None]:
    """Puts the file's name before the message of a fault in its data."""
    try:
        yield
    except (InvalidInputError, UnreadableInputError) as error:
        raise click.ClickException(printable(f"{path}: {error}")) from None
