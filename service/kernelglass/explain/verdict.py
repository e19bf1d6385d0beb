"""The last step, where a threshold or a calibration takes it: from value to probability to label."""

from typing import Any

from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.inputs.notes import quoted
from kernelglass.model import Model
from kernelglass.model.deciding.turns import turns_of
from kernelglass.model.estimator import Outcome


def add_verdict(family: Family, model: Model, outcome: Outcome, row: int, explanation: Entry) -> None:
    """Writes the summary, and `threshold` and `turns_at` where they apply."""
    _follow_the_answer(explanation)
    answer = int(outcome.answers[row])
    if model.threshold is None:
        kind = "calibrated probability" if model.calibration else "probability"
        opening = f" with a {kind} of {_percents(explanation['probabilities'][answer], 0.5, 2)[0]}"
    else:
        explanation["threshold"] = model.describe_threshold()
        opening = f": {_comparison(explanation['threshold'], float(model.threshold.measured(outcome)[row]))}"
    sentences = [f"Predicted {quoted(explanation['prediction'])}{opening}.", family.summarize_working(explanation)]
    if (turns := turns_of(model)) is not None and (own := family.first_sum(explanation)) is not None:
        if (turn := turns.bounding(own["value"], answer)) is not None:
            own |= {"turns_at": turn} | ({} if turns.rising else {"reversed": True})
            sentences.append(_turn(model.classes, answer, own))
        elif not turns.values:
            sentences.append("No value would turn the label.")
    explanation["summary"] = " ".join(filter(None, sentences))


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


def _comparison(threshold: Entry, measured: float) -> str:
    cut = threshold["value"]
    own, limit = _percents(measured, cut, 3) if threshold["on"] == "probability" else _apart(measured, cut, 3, "+")
    relation = "reaches" if measured >= cut else "is below"
    return (
        f"the {threshold['on']} of {quoted(threshold['positive'])} is {own}, which {relation} the threshold of {limit}"
    )


def _turn(classes: tuple[Any, ...], answer: int, own: Entry) -> str:
    value, turn = _apart(own["value"], own["turns_at"], 3, "+")
    side = "below" if bool(answer) != own.get("reversed", False) else "above"
    return f"The label would turn to {quoted(classes[1 - answer])} if the value, now {value}, went {side} {turn}."


def _percents(share: float, limit: float, digits: int) -> tuple[str, str]:
    own, other = _apart(100 * share, 100 * limit, 3 if share >= 0.995 else digits, "")
    return "under 0.0001%" if 0 < share < 1e-6 <= limit else f"{own}%", f"{other}%"


def _apart(first: float, second: float, fewest: int, sign: str) -> tuple[str, str]:
    """With enough digits that two numbers which differ do not read the same."""
    for digits in range(fewest, 18):
        one, other = (f"{each:{sign}.{digits}g}" if each else "0" for each in (first, second))
        if one != other or first == second:
            break
    return one, other
