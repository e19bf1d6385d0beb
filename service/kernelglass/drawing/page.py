"""The report as one HTML page that needs no other file, no script and no network. Jinja escapes all text."""

from importlib.resources import files

from kernelglass.drawing.sections import Grid, Plot, Section, shown

_SIDE = 240  # of a plot's square, as the template draws it


def page(sections: list[Section]) -> str:
    from jinja2 import Environment, StrictUndefined  # a client that draws nothing starts without it

    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.tests |= {"grid": lambda part: isinstance(part, Grid), "plot": lambda part: isinstance(part, Plot)}
    template = environment.from_string((files(__package__) / "page.html").read_text(encoding="utf-8"))
    return template.render(sections=sections, placed=_placed)


def _placed(plot: Plot) -> tuple[list[tuple[float, float]], list[str]]:
    """The points' places, and the three marks that both axes have."""
    numbers = [number for point in plot.points for number in point]
    low, high = (0.0, 1.0) if plot.joined else (min(numbers), max(numbers))
    scale = _SIDE / ((high - low) or 1)
    places = [(round((x - low) * scale, 1), round(_SIDE - (y - low) * scale, 1)) for x, y in plot.points]
    return places, [shown(mark) for mark in (low, (low + high) / 2, high)]
