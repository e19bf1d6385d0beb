"""Which sections a report has, in order."""

from kernelglass.drawing.sections import Section
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views import answers, classes, studies
from kernelglass.offline.evaluation.views.opening import opening, particulars


def outline(report: Report) -> list[Section]:
    """The first section's title is the report's."""
    wanted = {
        opening: True,
        particulars: True,
        answers.quality: True,
        answers.by_group: "by" in report,
        answers.changes: "against" in report,
        classes.classes: "classes" in report,
        classes.confusion: "confusion" in report,
        answers.calibration: "accuracy" in report,
    }
    later = [studies.importance, studies.drift, studies.weightiest, studies.mislabelled]
    return [section(report) for section in [*filter(wanted.get, wanted), *later]]
