"""Which sections a report has, in order."""

from kernelglass.drawing.sections import Section
from kernelglass.examples.doubtful import NO_EXAMPLES
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views import answers, classes, studies
from kernelglass.offline.evaluation.views.opening import opening, particulars


def outline(report: Report) -> list[Section]:
    """The first section's title is the report's."""
    has_examples = report["unavailable"].get("weightiest") != NO_EXAMPLES
    wanted = {
        opening: True,
        particulars: True,
        answers.quality: True,
        answers.by_group: "by" in report,
        answers.changes: "against" in report,
        classes.classes: "classes" in report,
        classes.confusion: "confusion" in report,
        answers.calibration: "accuracy" in report,
        studies.importance: True,
        studies.drift: True,
        studies.weightiest: has_examples,
        studies.mislabelled: has_examples,
    }
    return [section(report) for section in filter(wanted.get, wanted)]
