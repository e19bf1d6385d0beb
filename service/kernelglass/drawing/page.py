"""Sections as HTML that needs no other file, no script and no network. Jinja escapes all text."""

from functools import cache, partial
from importlib.resources import files
from typing import TYPE_CHECKING

from kernelglass.core.quoting import clipped
from kernelglass.drawing.sections import Grid, Lead, Plot, Section, Shaded, shown

if TYPE_CHECKING:
    from jinja2 import Template

_SIDE = 240  # of a plot's square, as the template draws it
_LONGEST_CELL = 200


def page(sections: list[Section]) -> str:
    """A whole document."""
    return _html(sections, whole=True)


def fragment(sections: list[Section]) -> str:
    """For `_repr_html_`. It styles nothing but itself, and leaves out the middle of a long table."""
    return _html(sections, whole=False)


def _html(sections: list[Section], whole: bool) -> str:
    return _template().render(sections=sections, whole=whole).encode(errors="replace").decode()


@cache
def _template() -> "Template":
    from jinja2 import Environment, StrictUndefined  # a client that draws nothing starts without it

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.tests["a"] = isinstance
    environment.filters["clipped"] = partial(clipped, length=_LONGEST_CELL)
    names = {"Grid": Grid, "Lead": Lead, "Plot": Plot, "Shaded": Shaded, "placed": _placed}
    return environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"), globals=names)


def _placed(plot: Plot) -> tuple[list[tuple[float, float]], list[str]]:
    """The points' places, and the three marks that both axes have."""
    numbers = [number for point in plot.points for number in point]
    low, high = (0.0, 1.0) if plot.joined else (min(numbers), max(numbers))
    scale = _SIDE / ((high - low) or 1)
    places = [(round((x - low) * scale, 1), round(_SIDE - (y - low) * scale, 1)) for x, y in plot.points]
    return places, [shown(mark) for mark in (low, (low + high) / 2, high)]
