"""`kernelglass.evaluate`: the report of the command, on data that is in memory."""

import os
import re
from collections.abc import Mapping
from copy import deepcopy
from importlib.util import find_spec
from typing import Any

from kernelglass.api import LoadedModel, load
from kernelglass.core.paths import local_path
from kernelglass.drawing.page import fragment
from kernelglass.errors import InvalidInputError, SettingsError
from kernelglass.offline.evaluation.frames import FrameRows, name_of
from kernelglass.offline.scoring import BatchError
from kernelglass.registry import Served

_HEADLINES = ("rows", "bad_rows", "accuracy", "roc_auc", "r2", "mae", "mean_distance")
_FLAG = re.compile(r"(?<![\w\"-])--(target|by|against|reference|cost|data)\b")


class Evaluation:
    """What `evaluate` returns. A notebook shows the whole report, and `to_dict` has its numbers."""

    def __init__(self, report: dict[str, Any]) -> None:
        self._report = report

    def to_dict(self) -> dict[str, Any]:
        """The report as `kernelglass evaluate --json` prints it. The caller may change this copy."""
        return deepcopy(self._report)

    def __repr__(self) -> str:
        report = self._report
        numbers = {key: report[key] for key in _HEADLINES if report.get(key) is not None}
        facts = [f"{key}={round(number, 4)}" for key, number in numbers.items() if number or key != "bad_rows"]
        if verdict := report.get("against", {}).get("verdict"):
            facts.append(f"verdict={verdict!r}")
        if warnings := sum(remark.startswith("Warning") for remark in report["remarks"]):
            facts.append(f"warnings={warnings}")
        return f"<kernelglass evaluation of {report['model']!r}: {', '.join(facts)}>"

    def _repr_html_(self) -> str:
        from kernelglass.offline.evaluation.views.outline import outline

        sections = outline(self._report)
        for section in sections:
            section.parts = [
                type(part)(_in_python(part, "=")) if isinstance(part, str) else part for part in section.parts
            ]
        return fragment(sections)


def evaluate(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    against: Any = None,
    by: Any = None,
    cost: Mapping[Any, float] | None = None,
    reference: Any = None,
) -> Evaluation:
    """Measure a model's quality, drift and important features on some rows, as `kernelglass evaluate` does.

    A Series is paired with the rows of `X` by index if both have the same labels, and by position if one index was
    reset. Where it could be either, or neither, it is refused.

    Args:
        model: A loaded model, or what `load` takes: a path or a fitted estimator.
        X: The rows, in any form that `predict` takes. The report calls the first of them line 1.
        y: The true answers, as the name of a column of `X` or a value for each row. Without it, quality is left out.
        against: Another model, given like `model`, which is compared with it on the same rows.
        by: A column's name, or a value for each row. The report then has the results for each of its values too.
        cost: What a wrong answer costs for a row of each class, as in `{"bad": 5}`. Other classes cost 1.
            By default, a model that was trained with costs uses those.
        reference: The rows that drift is measured from, like `X` or as a file's path. By default, the training rows.
    """
    if not find_spec("sklearn"):
        raise SettingsError('Evaluating needs scikit-learn. In the project\'s folder, run: pip install ".[train]"')
    from kernelglass.offline.evaluation.run import Question, evaluate_table

    served, other = _opened(model), None if against is None else _opened(against)
    models = [each.model for each in (served, other) if each]
    rows = FrameRows(X, models)
    target, group = rows.column(y, "y"), rows.column(by, "by")
    if isinstance(reference, str | os.PathLike):
        reference = local_path(reference, "reference")
    elif reference is not None:
        reference = FrameRows(reference, models).table()
    question = Question(served, target, group, other, reference, cost)
    try:
        report = evaluate_table(question, rows.table(target, group), "X")
    except BatchError as error:
        raise InvalidInputError(_in_python(" ".join(error.args))) from None
    if by is not None and not isinstance(by, str | int):
        report["by"]["column"] = name_of(by, "by")
    return Evaluation(report)


def _opened(model: Any) -> Served:
    return (model if isinstance(model, LoadedModel) else load(model))._served


def _in_python(message: str, suffix: str = "") -> str:
    """With the parameters in place of the command's flags."""
    return _FLAG.sub(lambda flag: flag[1].replace("target", "y") + suffix, message)
