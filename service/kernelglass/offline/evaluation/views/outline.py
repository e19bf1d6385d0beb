"""Which sections a report has, in order."""

from kernelglass.drawing.sections import Section
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views import answers, studies
from kernelglass.offline.scoring.run import counted


def outline(report: Report) -> list[Section]:
    """The first section's title is the report's."""
    title = f"Version {report['version']} of {report['model']}, on {counted(report['rows'])} of {report['data']}"
    opening = Section(title, [f"Digest: {report['digest']}", *report["remarks"]])
    wanted = {
        answers.quality: True,
        answers.calibration: "accuracy" in report,
        answers.changes: "against" in report,
        answers.by_group: "by" in report,
    }
    later = [studies.importance, studies.drift, studies.weightiest, studies.mislabelled]
    return [opening, *(section(report) for section in [*filter(wanted.get, wanted), *later])]
