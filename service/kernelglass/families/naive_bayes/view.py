"""Naive Bayes: a waterfall that starts from the log prior."""

from kernelglass.drawing.sections import Part
from kernelglass.results.views import sums
from kernelglass.results.views.view import Record, View


def working(record: Record, view: View) -> list[Part]:
    return sums.working(record, view, intercept_name="log prior")
