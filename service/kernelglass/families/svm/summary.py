"""A ledger in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import counted, example_name, number
from kernelglass.features.notes import quoted


def _sum_in_words(decision: Entry) -> str:
    """With the ledger's own signs."""
    rest = decision["rest"].values()
    count = len(decision["terms"]) + sum(side["count"] for side in rest)
    pull = sum(term["term"] for term in decision["terms"]) + sum(side["sum"] for side in rest)
    intercept = number(decision["intercept"], "+")
    words = f"{number(pull, '+')} from {counted(count, 'support vector')} and {intercept} from the intercept"
    if not decision["terms"]:
        return f"{words}."
    strongest = decision["terms"][0]
    return f"{words}. The largest term, {number(strongest['term'], '+')}, is from {example_name(strongest)}."


def _contest(decision: Entry) -> str:
    sides = ["the rest" if decision[side] is None else quoted(decision[side]) for side in ("positive", "negative")]
    winner, loser = sides if decision["winner"] == decision["positive"] else sides[::-1]
    return f"{winner} beat {loser} with a value of {number(decision['value'], '+')}: {_sum_in_words(decision)}"


def summarize(task: str, explanation: Entry) -> str:
    prediction, decision, votes = explanation["prediction"], explanation["decisions"][0], explanation["votes"]
    if task == "regression":
        return f"Predicted {number(prediction)}: {_sum_in_words(decision)}"
    if task == "novelty":
        verdict = "An inlier" if prediction == 1 else "An outlier"
        return f"{verdict}, with a score of {number(decision['value'], '+')}: {_sum_in_words(decision)}"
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
