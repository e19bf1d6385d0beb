"""What the report calls its models and its measures."""

from typing import NamedTuple

from kernelglass.drawing.sections import shown
from kernelglass.offline.evaluation import Report


class Measure(NamedTuple):
    title: str
    style: str
    best: str = ""  # which way it is good

    def of(self, value: float | None) -> str:
        return shown(value, self.style)


MEASURES = {
    "cost": Measure("cost of the mistakes", ",.10g", "lower"),
    "cost_per_row": Measure("cost per row", ".4g", "lower"),
    "accuracy": Measure("accuracy", ".1%", "higher"),
    "balanced_accuracy": Measure("balanced accuracy", ".1%", "higher"),
    "roc_auc": Measure("ROC AUC", ".3f", "higher"),
    "brier": Measure("Brier score", ".3f", "lower"),
    "r2": Measure("R2", ".3f", "higher"),
    "mae": Measure("mean absolute error", ".4g", "lower"),
    "rmse": Measure("root mean squared error", ".4g", "lower"),
    "bias": Measure("mean of answer - label", ".4g", "nearer 0"),
    "mean_answer": Measure("mean answer", ".4g"),
    "mean_distance": Measure("mean distance to the nearest", ".4g"),
}


def sides(report: Report) -> dict[str, Report]:
    """The evaluated model's figures and then the other's, under the shortest names that tell them apart."""
    if (other := report.get("against")) is None:
        return {"this model": report}
    names = {report["model"], other["model"]}
    if len(names) == 2 and "model" not in names:  # which is what `load` calls an estimator
        return {f"model {each['model']}": each for each in (report, other)}
    if len(names) == 1 and report["version"] != other["version"]:
        return {f"version {each['version']}": each for each in (report, other)}
    return {"this model": report, "the other model": other}


def full_name(side: Report) -> str:
    return f"version {side['version']} of {side['model']}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, it leaves a model's name as it is."""
    return text[:1].upper() + text[1:]
