"""What `kernelglass evaluate` prints."""

from collections.abc import Iterator

from kernelglass.cli.render.layout import lines_of
from kernelglass.cli.render.text import printable
from kernelglass.drawing.sections import Grid, Section


def report_lines(sections: list[Section], width: int) -> Iterator[str]:
    for section in sections:
        lines = [printable(section.title)]
        for part in section.parts:
            own = lines_of(part, width)
            lines += [*own[not lines[-1] :], ""] if isinstance(part, Grid) else own
        yield from lines + [""] * bool(lines[-1])
