"""Decision trees, explained by the path from the root to a leaf."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.sides import Sides
from kernelglass.families.tree import attributions, card, counterfactual, robustness, summary, working


class TreeFamily(Family):
    radius_proven_for = "a single uncalibrated tree that classifies"
    explain = staticmethod(working.explain)
    opening = staticmethod(summary.opening)
    is_in_working = staticmethod(summary.is_on_path)
    support = staticmethod(summary.support)
    reply_values = staticmethod(working.reply_values)
    attribution_work = staticmethod(attributions.work)
    robustness = staticmethod(robustness.radii)
    exact_search = staticmethod(counterfactual.exact_search)
    exact_search_work = staticmethod(counterfactual.work)
    describe = staticmethod(card.describe)

    def sides(self, explanation: Entry) -> list[Sides]:
        return [Sides(own.get("attributions"), own["member"], own["positive"]) for own in explanation.get("trees", ())]


FAMILY = TreeFamily()
