"""Naive Bayes in a terminal: a waterfall that starts from the log prior."""

from kernelglass.cli.render import sums
from kernelglass.cli.render.layout import Record, View


def working(record: Record, view: View) -> list[str]:
    return sums.working(record, view, intercept_name="log prior")
