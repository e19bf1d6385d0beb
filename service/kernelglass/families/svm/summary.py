"""How close an SVM's call was."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.wording import apart, class_name, number

_CLEAR = 0.995  # the margin is at 1, and the examples on it miss that by the solver's tolerance


def opening(task: str, explanation: Entry) -> str | None:
    prediction, decision, votes = explanation["prediction"], explanation["decisions"][0], explanation["votes"]
    if task == "novelty":
        likeness, limit = apart(decision["value"] - decision["intercept"], -decision["intercept"])
        verdict, relation = (
            ("An inlier", "above") if prediction == 1 else ("An outlier", "below" if decision["value"] else "just at")
        )
        return f"{verdict}: its likeness to the training examples is {likeness}, {relation} the limit of {limit}."
    if votes is None:
        return None
    predicted = f"Predicted {class_name(prediction)}"
    rival = class_name(decision["negative"] if decision["positive"] == prediction else decision["positive"])
    if decision["winner"] != prediction:
        settled = "the scores" if explanation["decided_by"] == "score" else "the order of the classes"
        tied = f", a tie that {settled} settled" if votes.count(max(votes)) > 1 else ""
        won = f"won {max(votes)} of its {len(votes) - 1} pairings{tied}"
        return f"{predicted}, a contested call: it lost to {rival}, but {won}."
    if not (lead := abs(decision["value"])):
        return f"{predicted}, in a tie with {rival} that the order of the classes settled."
    if "probabilities" in explanation and votes.index(max(votes)) == _favourite(explanation["probabilities"]):
        return None
    call = "clear" if lead >= _CLEAR else "close"
    size = "about 1" if _CLEAR <= lead < 1 else number(lead, 2)
    return f"{predicted}, a {call} call against {rival}: its lead is {size}, and 1 or more counts as clear."


def _favourite(shares: list[float]) -> int | None:
    return shares.index(max(shares)) if shares.count(max(shares)) == 1 else None
