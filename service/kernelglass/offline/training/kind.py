"""What the flags need to know of a `--kind`. A family has one as `KIND` in its `flags` module, which loads no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str  # as `--kind` spells it
    title: str
    tasks: tuple[str, ...]
    options: tuple[str, ...]  # the fields of a recipe that apply to it, beyond those that every kind takes
    searched: tuple[str, ...]  # the options that `--search` may choose
    scales: bool = True  # False if its trainer has `number_steps`, so that `--no-scale` means nothing
