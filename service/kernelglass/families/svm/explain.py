"""Support vector machines, explained by a ledger of their terms."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.ledger import attributions
from kernelglass.explain.ledger.summary import support
from kernelglass.explain.sides import Sides
from kernelglass.families.svm import card, ledger, robustness, summary
from kernelglass.model import Model
from kernelglass.numerics import shapley


class SvmFamily(Family):
    explain = staticmethod(ledger.explain)
    opening = staticmethod(summary.opening)
    support = staticmethod(support)
    reply_values = staticmethod(ledger.reply_values)
    robustness = staticmethod(robustness.radii)
    radius_proven_for = "a single uncalibrated linear or RBF SVM that decides by sign, votes or a threshold"
    describe = staticmethod(card.describe)

    def attribution_work(self, model: Model, baseline_rows: int | None) -> int:
        return attributions.work(shapley, model, baseline_rows) if model.input.has_columns else 0

    def first_sum(self, explanation: Entry) -> Entry | None:
        first: Entry = explanation["decisions"][0]
        return first

    def sides(self, explanation: Entry) -> list[Sides]:
        return [
            Sides(own.get("attributions") or _of_patterns(own), own.get("member", 0), own["positive"], own["negative"])
            for own in explanation["decisions"]
        ]


def _of_patterns(decision: Entry) -> Entry | None:
    """They stand in for the attributions of a string, tree or graph."""
    if decision.get("patterns") is None:
        return None
    values = {each["pattern"]: each["value"] for each in decision["patterns"]}
    return {"exact": False, "space": "patterns", "baseline": None, "values": values}


FAMILY = SvmFamily()
