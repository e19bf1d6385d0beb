"""The explanation of any `SumOfTerms`: an intercept, each feature's contribution and a link."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.request import Request
from kernelglass.explain.sides import Sides
from kernelglass.explain.sums import attributions, summary, working
from kernelglass.model.answering import Answer
from kernelglass.model.links import FALLING


class SumsFamily(Family):
    """What every `SumOfTerms` has."""

    explain = staticmethod(working.explain)
    reply_values = staticmethod(working.reply_values)
    attribution_work = staticmethod(attributions.work)

    def support(self, request: Request, answer: Answer, row: int, explanation: Entry) -> str:
        return summary.support(request, answer, row, explanation, self.zero_is_neutral)

    def first_sum(self, explanation: Entry) -> Entry | None:
        first: Entry = explanation["sums"][0]
        return first

    def sides(self, explanation: Entry) -> list[Sides]:
        return [
            Sides(own.get("attributions"), own.get("member", 0), own["label"], falls=own["link"] in FALLING)
            for own in explanation["sums"]
        ]
