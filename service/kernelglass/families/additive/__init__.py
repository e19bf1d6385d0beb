"""Linear and additive models, explained by their sums."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.families.additive import attributions, binned, card, piecewise, robustness, shapes, summary, sums  # noqa: F401 (their parts must be storable)


class SumsFamily(Family):
    """What every `SumOfTerms` has."""

    explain = staticmethod(sums.explain)
    summarize = staticmethod(summary.summarize)
    summarize_working = staticmethod(summary.summarize_working)
    reply_values = staticmethod(sums.reply_values)
    attribution_work = staticmethod(attributions.work)

    def first_sum(self, explanation: Entry) -> Entry | None:
        first: Entry = explanation["sums"][0]
        return first

    def leading_attributions(self, explanation: Entry) -> Entry | None:
        found = explanation["sums"][0].get("attributions")
        # Against zeros they are the contributions, which the summary has named.
        return found if found and found["baseline"]["source"] != "zero" else None


class LinearFamily(SumsFamily):
    robustness = staticmethod(robustness.radii)
    describe = staticmethod(card.describe)
    radius_proven_for = "a single uncalibrated linear classifier"


class AdditiveFamily(SumsFamily):
    describe = staticmethod(shapes.describe)
