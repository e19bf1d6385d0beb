"""What `reasons` needs to know of a family's working."""

from typing import Any, NamedTuple

from kernelglass.explain.examples import Entry


class Sides(NamedTuple):
    """One decision, sum or tree: its attributions, and the classes that they lie between."""

    attributions: Entry | None
    member: int = 0
    positive: Any = None  # the label that a value above 0 speaks for
    negative: Any = None  # the one that it speaks against, if it names one
    falls: bool = False  # a regression's answer falls as the value rises
