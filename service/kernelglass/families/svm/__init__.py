"""Support vector machines, explained by a ledger of their terms."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.families.svm import attributions, card, ledger, robustness, summary


class SvmFamily(Family):
    explain = staticmethod(ledger.explain)
    summarize = staticmethod(summary.summarize)
    reply_values = staticmethod(ledger.reply_values)
    attribution_work = staticmethod(attributions.work)
    robustness = staticmethod(robustness.radii)
    radius_proven_for = "a single uncalibrated linear or RBF SVM that decides by sign or votes"
    describe = staticmethod(card.describe)

    def leading_attributions(self, explanation: Entry) -> Entry | None:
        return explanation["decisions"][0].get("attributions")
