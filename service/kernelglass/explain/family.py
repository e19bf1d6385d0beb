"""What a family of models adds to the explanation and the card that all models have."""

from collections.abc import Collection, Sequence
from typing import Any

from kernelglass.explain.counterfactual import ExactSearch
from kernelglass.explain.counterfactual.rules import Rules
from kernelglass.explain.examples import Entry
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.explain.sides import Sides
from kernelglass.model import Model
from kernelglass.model.answering import Answer


class Family:
    """It holds no state. Lists have an entry for each row of the request."""

    radius_proven_for = ""  # which of its models `robustness` answers for, in words
    zero_is_neutral = False  # whether a value of 0 speaks for no class, whatever the units

    def explain(self, request: Request, answer: Answer) -> list[Entry]:
        """The family's own fields, made from the working in `answer.traces`. `attributions` belong here too."""
        raise NotImplementedError

    def opening(self, task: str, explanation: Entry) -> str | None:
        """A summary's first sentence, where the working tells how close it was better than probabilities or scores."""
        return None

    def support(self, request: Request, answer: Answer, row: int, explanation: Entry) -> str:
        """A sentence on what spoke most for the answer, where no reasons were asked for. It must cost little."""
        return ""

    def is_in_working(self, explanation: Entry, reason: Entry) -> bool:
        """Whether a reader of the working finds this reason there. A summary names no other."""
        return True

    def first_sum(self, explanation: Entry) -> Entry | None:
        """The first decision or sum, if it has such."""
        return None

    def reply_values(self, model: Model, options: ExplainOptions) -> int:
        """The most values that `explain` gives for one instance."""
        raise NotImplementedError

    def attribution_work(self, model: Model, baseline_rows: int | None) -> int:
        """The most multiply-adds that one instance's attributions take."""
        return 0

    def takes_baseline(self, model: Model) -> bool:
        """Whether its attributions compare with one."""
        return True

    def attributions_show_rows(self, model: Model) -> bool:
        """Whether its own would, whatever the baseline. A caller who may see none then gets `from_answers`."""
        return False

    def sides(self, explanation: Entry) -> list[Sides]:
        """For `reasons`, closest rival first. Not needed where the explanation's own `attributions` are all."""
        return []

    def robustness(self, request: Request, answer: Answer) -> Sequence[Entry | None] | None:
        """Entries made by `robustness.certified`. None where no radius is proven."""
        return None

    def exact_search(self, model: Model, rules: Rules) -> ExactSearch | None:
        """Its own way to the nearest counterfactual, where it has one. Else the shared search runs."""
        return None

    def exact_search_work(self, model: Model) -> int:
        """The most multiply-adds that it takes for one instance."""
        return 0

    def describe(self, model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
        """Its entries on the card, which show no more of the training data than `card.describe` may."""
        return {}
