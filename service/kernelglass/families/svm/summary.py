"""A ledger in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.ledger.summary import sum_in_words
from kernelglass.explain.summary import number, printed_sum
from kernelglass.inputs.notes import quoted


def _sides(decision: Entry) -> list[str]:
    return ["the rest" if decision[side] is None else quoted(decision[side]) for side in ("positive", "negative")]


def _contest(decision: Entry) -> str:
    sides = _sides(decision)
    winner, loser = sides if decision["winner"] == decision["positive"] else sides[::-1]
    printed = printed_sum(decision)
    return f"{winner} beat {loser} with a value of {printed.value}: {sum_in_words(decision, printed)}"


def summarize(task: str, explanation: Entry) -> str:
    return _of_ledger(task, explanation) + _of_patterns(explanation["decisions"][0])


def summarize_working(explanation: Entry) -> str:
    decision = explanation["decisions"][0]
    opening = "In the first of its SVMs, the" if "member" in decision else "The"
    printed = printed_sum(decision)
    value = f"value for {' against '.join(_sides(decision))} is {printed.value}"
    return f"{opening} {value}: {sum_in_words(decision, printed)}{_of_patterns(decision)}"


def _of_patterns(decision: Entry) -> str:
    patterns = (decision.get("patterns") or [])[:3]
    named = ", ".join(f"{quoted(each['pattern'])} ({number(each['value'], '+')})" for each in patterns)
    return f" The weightiest patterns are {named}." if named else ""


def _of_ledger(task: str, explanation: Entry) -> str:
    prediction, decision, votes = explanation["prediction"], explanation["decisions"][0], explanation["votes"]
    if task == "regression":
        printed = printed_sum(decision)
        return f"Predicted {printed.value.removeprefix('+')}: {sum_in_words(decision, printed)}"
    if task == "novelty":
        verdict = "An inlier" if prediction == 1 else "An outlier"
        printed = printed_sum(decision)
        return f"{verdict}, with a score of {printed.value}: {sum_in_words(decision, printed)}"
    opening = f"Predicted {quoted(prediction)}"
    if votes is None or len(votes) == 2:
        opening += "."
    else:
        settled = "the score" if explanation["decided_by"] == "score" else "the order of classes"
        tied = f", a tie settled by {settled}" if votes.count(max(votes)) > 1 else ""
        opening += f", which won {max(votes)} of its {len(votes) - 1} pairs{tied}. In the tightest,"
    contest = _contest(decision)
    return f"{opening} {contest[0].upper() + contest[1:] if opening.endswith('.') else contest}"
