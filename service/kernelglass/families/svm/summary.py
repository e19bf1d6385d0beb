"""A ledger in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.ledger.summary import sum_in_words
from kernelglass.explain.summary import number
from kernelglass.features.notes import quoted


def _contest(decision: Entry) -> str:
    sides = ["the rest" if decision[side] is None else quoted(decision[side]) for side in ("positive", "negative")]
    winner, loser = sides if decision["winner"] == decision["positive"] else sides[::-1]
    return f"{winner} beat {loser} with a value of {number(decision['value'], '+')}: {sum_in_words(decision)}"


def summarize(task: str, explanation: Entry) -> str:
    patterns = (explanation["decisions"][0].get("patterns") or [])[:3]
    named = ", ".join(f"{quoted(each['pattern'])} ({number(each['value'], '+')})" for each in patterns)
    return _of_ledger(task, explanation) + (f" The weightiest patterns are {named}." if named else "")


def _of_ledger(task: str, explanation: Entry) -> str:
    prediction, decision, votes = explanation["prediction"], explanation["decisions"][0], explanation["votes"]
    if task == "regression":
        return f"Predicted {number(prediction)}: {sum_in_words(decision)}"
    if task == "novelty":
        verdict = "An inlier" if prediction == 1 else "An outlier"
        return f"{verdict}, with a score of {number(decision['value'], '+')}: {sum_in_words(decision)}"
    opening = f"Predicted {quoted(prediction)}"
    if explanation["decided_by"] == "probability":
        where = "In the first of its SVMs" if "member" in decision else "In its SVM"
        opening += f" with a calibrated probability of {max(explanation['probabilities']):.0%}. {where},"
    elif votes is None or len(votes) == 2:
        opening += "."
    else:
        settled = "the score" if explanation["decided_by"] == "score" else "the order of classes"
        tied = f", a tie settled by {settled}" if votes.count(max(votes)) > 1 else ""
        opening += f", which won {max(votes)} of its {len(votes) - 1} pairs{tied}. In the tightest,"
    contest = _contest(decision)
    return f"{opening} {contest[0].upper() + contest[1:] if opening.endswith('.') else contest}"
