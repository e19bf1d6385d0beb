"""The explanation of any `SumOfTerms`: an intercept, each feature's contribution and a link."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.sides import Sides
from kernelglass.explain.sums import attributions, summary, working
from kernelglass.model.links import FALLING


class SumsFamily(Family):
    """What every `SumOfTerms` has."""

    intercept_name = "intercept"
    explain = staticmethod(working.explain)
    reply_values = staticmethod(working.reply_values)
    attribution_work = staticmethod(attributions.work)

    def summarize(self, task: str, explanation: Entry) -> str:
        return summary.summarize(task, explanation, self.intercept_name)

    def summarize_working(self, explanation: Entry) -> str:
        return summary.summarize_working(explanation, self.intercept_name)

    def first_sum(self, explanation: Entry) -> Entry | None:
        first: Entry = explanation["sums"][0]
        return first

    def sides(self, explanation: Entry) -> list[Sides]:
        return [
            Sides(own.get("attributions"), own.get("member", 0), own["label"], falls=own["link"] in FALLING)
            for own in explanation["sums"]
        ]

    def leading_attributions(self, explanation: Entry) -> Entry | None:
        found = explanation["sums"][0].get("attributions")
        # Against zeros they are the contributions, which the summary has named.
        return found if found and found["baseline"]["source"] != "zero" else None
