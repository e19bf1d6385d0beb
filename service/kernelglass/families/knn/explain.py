"""Nearest neighbours, explained by the rows that voted."""

from collections.abc import Collection
from typing import Any

from kernelglass.explain import from_answers
from kernelglass.explain.family import Family
from kernelglass.families.knn import robustness, summary, working
from kernelglass.families.knn.model import Neighbors
from kernelglass.model import Model


class NeighborsFamily(Family):
    explain = staticmethod(working.explain)
    opening = staticmethod(summary.opening)
    support = staticmethod(summary.support)
    reply_values = staticmethod(working.reply_values)
    robustness = staticmethod(robustness.radii)
    radius_proven_for = "a single kNN classifier with uniform weights and a Minkowski distance with p >= 1"

    def takes_baseline(self, model: Model) -> bool:
        return model.task == "regression" and model.input.has_columns

    def attribution_work(self, model: Model, baseline_rows: int | None) -> int:
        return from_answers.work(model, baseline_rows) if self.takes_baseline(model) else model.members[0].scan_work

    def attributions_show_rows(self, model: Model) -> bool:
        return model.task != "regression"

    def describe(self, model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
        each = [knn.describe() for knn in model.estimators(Neighbors)]
        rows = sum(own.pop("counts")["training_rows"] for own in each)
        return {**each[0], "counts": {"training_rows": rows}, **({"members": each} if len(each) > 1 else {})}


FAMILY = NeighborsFamily()
