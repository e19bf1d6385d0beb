"""Text from files and flags, made safe to show in a terminal."""

import click


def printable(text: str) -> str:
    """One line, with control characters spelled out so that they cannot move the cursor or set colours."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def tell(*lines: str) -> None:
    """On standard error, apart from the output."""
    for line in lines:
        click.echo(printable(line), err=True)
