"""The last step, where a threshold or a calibration takes it: from value to probability to label."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.model import Model
from kernelglass.model.deciding.turns import turns_of
from kernelglass.model.estimator import Outcome


def add_verdict(family: Family, model: Model, outcome: Outcome, row: int, explanation: Entry) -> None:
    """Writes `threshold` and `turns_at` where they apply."""
    _follow_the_answer(explanation)
    if model.threshold is not None:
        explanation["threshold"] = model.describe_threshold()
    turns, own = turns_of(model), family.first_sum(explanation)
    if turns is None or own is None:
        return
    if (turn := turns.bounding(own["value"], int(outcome.answers[row]))) is not None:
        own |= {"turns_at": turn} | ({} if turns.rising else {"reversed": True})


def _follow_the_answer(explanation: Entry) -> None:
    """A value's sign and a majority choose nothing here, so no field may name a winner by them."""
    answer = explanation["prediction"]
    for decision in explanation.get("decisions", ()):
        # An answer that is neither of the named sides is one of "the rest".
        decision["winner"] = answer if answer in (decision["negative"], decision["positive"]) else None
    if "votes" in explanation:
        explanation["votes"] = None
    if "tie" in explanation and explanation["decided_by"] == "threshold":
        explanation["tie"]["vote"] = False
