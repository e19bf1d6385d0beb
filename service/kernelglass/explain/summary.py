"""An explanation in two short sentences: the answer with how close it was, and what spoke most for it.

It is written last, so it cannot repeat what was withheld. A caveat follows only if it changes how to take the answer.
"""

from functools import partial
from heapq import nlargest
from itertools import takewhile

from kernelglass.core.checkpoints import checked
from kernelglass.core.quoting import listed, quoted
from kernelglass.explain.examples import Entry
from kernelglass.explain.family import Family
from kernelglass.explain.reasons import Reasons
from kernelglass.explain.request import Request
from kernelglass.explain.wording import apart, class_name, counted, digits_apart, number, percents_apart
from kernelglass.model.answering import Answer
from kernelglass.model.deciding.threshold import Threshold
from kernelglass.model.deciding.turns import turns_of
from kernelglass.model.estimator import Outcome

MOST_REASONS = 2
_SLIGHT = 0.1  # of the leading effect: a reason below it would only distract
_NOISE = 1e-9  # what rounding leaves of no effect


def add_summaries(family: Family, request: Request, answer: Answer, explanations: list[Entry]) -> None:
    model, outcome = request.model, answer.outcome
    only_attributions = request.wants("attributions") and not request.wants("reasons")
    ranked = Reasons(family, request, outcome) if only_attributions else None
    for row, explanation in checked(enumerate(explanations)):
        found = explanation if ranked is None else ranked.of(row, explanation, MOST_REASONS)
        is_fair = found.get("reasons") and "arbitrary" not in found["reasons_basis"]
        leading = _leading(model.task, found["reasons"]) if is_fair else []
        reasons = list(takewhile(partial(family.is_in_working, explanation), leading))
        has_last_step = model.target is not None or explanation.get("decided_by") in ("threshold", "probability")
        opening = None if has_last_step else family.opening(model.task, explanation)
        sentences = [
            opening or _opening(family, request, outcome, row, explanation),
            of_reasons(model.task, reasons) or family.support(request, answer, row, explanation),
            *_caveats(request, outcome, row, explanation),
        ]
        explanation["summary"] = " ".join(filter(None, sentences))


def _opening(family: Family, request: Request, outcome: Outcome, row: int, explanation: Entry) -> str:
    if request.model.task == "regression":
        return _of_amount(explanation, family.first_sum(explanation))
    predicted = f"Predicted {class_name(explanation['prediction'])}"
    if (threshold := request.model.threshold) is not None:
        positive, measured = class_name(explanation["threshold"]["positive"]), float(threshold.measured(outcome)[row])
        return f"{predicted}: {_against_threshold(threshold, positive, measured)}."
    own, shares = int(outcome.answers[row]), explanation.get("probabilities")
    # Where the probabilities disagree with the answer, or have run out of digits, the scores tell how close it was.
    by_score = outcome.scores is not None and explanation.get("decided_by") != "probability"
    by_score = by_score and not (shares and shares[own] == max(shares) and shares.count(shares[own]) == 1)
    numbers = outcome.ranking()[row].tolist() if by_score else explanation["probabilities"]
    rival = max((each for each in range(len(numbers)) if each != own), key=numbers.__getitem__, default=None)
    if rival is None:
        return f"{predicted}, the only class that the model knows."
    name = class_name(request.model.classes[rival])
    if numbers[own] == numbers[rival]:
        return f"{predicted}, in a tie with {name} that the order of the classes settled."
    if by_score:
        return f"{predicted}, whose score leads that of {name} by {number(numbers[own] - numbers[rival])}."
    short_of_one = 1e-9 if numbers[rival] else 0  # a float rounds to 1 long before its rival's reaches 0
    share, other = percents_apart(min(numbers[own], 1 - short_of_one), numbers[rival])
    against = f", against {other} for {name}" if numbers[rival] >= 0.0005 else ""
    return f"{predicted} with a probability of {share}{against}."


def _of_amount(explanation: Entry, own: Entry | None) -> str:
    if "step_back" in explanation:
        return f"Predicted {number(explanation['prediction'])}."
    # An amount that varies little about a large intercept needs more digits.
    digits = min(digits_apart([own["value"], own["intercept"]]), 8) if own else 3
    std = explanation.get("std")
    spread = "" if std is None else f", give or take {number(std)} (one standard deviation)"
    return f"Predicted {number(explanation['prediction'], digits)}{spread}."


def _against_threshold(threshold: Threshold, positive: str, measured: float) -> str:
    if threshold.on == "probability":
        own, limit = percents_apart(measured, threshold.value, 3)
        relation = "reaches" if measured >= threshold.value else "is below"
        return f"the probability of {positive} is {own}, which {relation} the threshold of {limit}"
    # The score is the later class's, as in `scores` and in the working, so the earlier class's rule is turned round.
    sign, bound = (1, "at least") if threshold.positive else (-1, "at most")
    own, limit = apart(sign * measured, sign * threshold.value)
    return f"the score is {own}, and {positive} needs {bound} {limit}"


def _leading(task: str, reasons: list[Entry]) -> list[Entry]:
    """Those that speak most for the answer. For an amount, those that moved it either way."""
    if task == "regression":
        leading = nlargest(MOST_REASONS, reasons, key=lambda each: abs(each["effect"]))
    else:
        leading = [each for each in reasons[:MOST_REASONS] if each["effect"] > 0]
    return [each for each in leading if abs(each["effect"]) > max(_SLIGHT * abs(leading[0]["effect"]), _NOISE)]


def of_reasons(task: str, reasons: list[Entry]) -> str:
    if not (leading := _leading(task, reasons)):
        return ""
    if task != "regression":
        return f"What spoke most for it was {', then '.join(map(_name, leading))}."
    moves, last = [], None
    for each in leading:
        verb = "raised" if each["effect"] > 0 else "lowered"
        moves.append(f"by {_name(each)}" if verb == last else f"{verb} by {_name(each)}")
        last = verb
    return f"Above all, it was {' and '.join(moves)}."


def _name(reason: Entry) -> str:
    if reason.get("word") is not None:
        return f"{'the absence of ' if reason.get('absent') else ''}the word {quoted(reason['word'])}"
    if reason.get("pattern") is not None:
        return f"the pattern {quoted(reason['pattern'])}"
    if reason.get("column") is not None:
        return f"the column {quoted(reason['column'])}"
    name = " together with ".join(map(quoted, reason.get("features") or [reason["feature"]]))
    if "value" not in reason:
        return name
    value = reason["value"]
    shown = "missing" if value is None else number(value, 6) if isinstance(value, float) else quoted(value)
    return f"{name} ({shown})"


def _caveats(request: Request, outcome: Outcome, row: int, explanation: Entry) -> list[str]:
    model, caveats, shares = request.model, [], explanation.get("probabilities")
    if (
        shares
        and model.classes
        and model.threshold is None
        and max(shares) > 0
        and shares[int(outcome.answers[row])] < max(shares)
    ):
        favourite = class_name(model.classes[shares.index(max(shares))])
        caveats.append(f"The probabilities disagree, and favour {favourite}.")
    if (turns := turns_of(model)) is not None and not turns.values:
        caveats.append("The model gives this answer to every case.")
    if "looked_at" in explanation:
        caveats.append(
            f"The search looked at {counted(explanation['looked_at'], 'row')}, and may have missed a nearer one."
        )
    if names := explanation.get("no_known_words"):
        where = "this text" if len(model.features) == 1 else listed(names)
        caveats.append(f"The model knows none of the words in {where}, and answers as it would for an empty text.")
    return caveats
