"""The manual's reference of commands and settings. Run `python -m tests.reference` to write it again."""

from pathlib import Path

import click

from kernelglass.cli import main
from kernelglass.core.settings import FLAGS, OPTIONS, flag_of, variable_of

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
SETTING_FLAGS = {flag_of(name) for name in FLAGS}
INTRODUCTION = """\
<!-- Written by: python -m tests.reference -->
# Commands and settings

To look up a flag, find its command here or ask the command itself.

```sh
kernelglass train --help
```

Each setting of `serve` is a flag and an environment variable. The flag wins, an empty variable counts as unset, and an
unknown `KERNELGLASS_*` variable gets a warning. API keys have no flag, because other users can see a command line.
"""


def row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def settings_table() -> list[str]:
    lines = ["| Flag | Variable | Default | Meaning |", "|---|---|---|---|"]
    for name, option in OPTIONS.items():
        flag = f"`{flag_of(name)}`" if name in FLAGS else ""
        default = "" if option.default is None else f"`{option.default}`"
        lines.append(row(flag, f"`{variable_of(name)}`", default, option.metadata["description"]))
    return lines


def command_section(context: click.Context, described: set[tuple[str, str]]) -> list[str]:
    """A flag that is a setting, or is in `described` already, is only named."""
    command = context.command
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    lines = [f"## {context.info_name}", "", f"`{usage}`: {command.get_short_help_str(200)}", ""]
    rows, shared = [], []
    for option in command.params:
        if not isinstance(option, click.Option) or option.hidden:
            continue
        flag = max(option.opts, key=len)
        if flag in SETTING_FLAGS or (flag, option.help) in described:
            shared.append(f"`{flag}`")
            continue
        described.add((flag, option.help))
        spelling, _ = option.get_help_record(context)
        rows.append(row(f"`{spelling}`", option.help + " It is required." * option.required))
    if rows:
        lines += ["| Flag | Meaning |", "|---|---|", *rows, ""]
    if context.info_name == "serve":
        return [*lines, *settings_table(), ""]
    return [*lines, f"It takes these as above: {', '.join(shared)}.", ""]


def reference() -> str:
    root = click.Context(main, info_name="kernelglass")
    lines, described = [INTRODUCTION], set()
    for name, command in main.commands.items():
        lines += command_section(click.Context(command, root, name), described)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(reference())
