"""What `kernelglass evaluate` prints."""

from collections.abc import Iterator

from kernelglass.cli.render.layout import Column, paragraph, tables
from kernelglass.cli.render.text import printable
from kernelglass.drawing.sections import Grid, Section

_BAR = 16


def report_lines(sections: list[Section], width: int) -> Iterator[str]:
    for section in sections:
        lines = [printable(section.title)]
        for part in section.parts:
            if isinstance(part, str):
                lines += paragraph(part, width)
            elif isinstance(part, Grid):
                lines += [*_table(part, width)[not lines[-1] :], ""]
        yield from lines + [""] * bool(lines[-1])


def _table(grid: Grid, width: int) -> list[str]:
    columns = [
        Column(heading, [row[position] for row in grid.rows], right=position not in grid.words)
        for position, heading in enumerate(grid.headings)
    ]
    if grid.bars and any(bars := ["#" * round(_BAR * bar) for bar in grid.bars]):
        columns.append(Column("", bars))
    return tables(columns[0], columns[1:], width)
