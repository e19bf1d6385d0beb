"""How the neighbours voted, and which of them spoke most for the answer."""

from collections import Counter

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.wording import apart, class_name, digits_apart, example_name, number, part_of, percents_apart
from kernelglass.model.answering import Answer


def opening(task: str, explanation: Entry) -> str | None:
    prediction, neighbors = explanation["prediction"], explanation["neighbors"]
    if task == "search":
        return _of_search(explanation)
    is_alone = not neighbors and "examples_withheld" not in explanation
    if is_alone or not any(explanation.get("probabilities", [1])):
        return f"Predicted {class_name(prediction)}, the outlier label: no training example is within the radius."
    if not neighbors or "ballots" in explanation:
        return None
    weights, kind = {each["weight"] for each in neighbors}, "nearest example{}"
    equal = len(weights) == 1 and None not in weights
    if len(weights) > 1 and neighbors[0]["distance"] == 0:
        neighbors = [each for each in neighbors if each["distance"] == 0]  # they alone have a say
        kind, equal = "example{} that it matches exactly", True
    if len(neighbors) == 1:
        told = number(prediction, 6) if task == "regression" else class_name(prediction)
        return f"Predicted {told}, going only by the {kind.format('')}."
    if task == "regression":
        targets = [each["label"] for each in neighbors]
        mean, low, high = (number(each, digits_apart(targets)) for each in (prediction, min(targets), max(targets)))
        span = "" if low == high else f", which range from {low} to {high}"
        average = "average" if equal else "weighted average"
        return f"Predicted {mean}, the {average} of the {len(neighbors)} {kind.format('s')}{span}."
    votes = Counter(each["label"] for each in neighbors)
    backers = part_of(votes.pop(prediction, 0), len(neighbors))
    text = f"Predicted {class_name(prediction)}: {backers} {kind.format('s')} voted for it"
    if explanation["tie"]["vote"]:
        return f"{text}, a tie that the order of the classes settled."
    if votes and not equal:
        share, _ = percents_apart(*sorted(explanation["probabilities"], reverse=True)[:2])
        return f"{text}, with {share} of the say, as nearer ones count more."
    return text + "".join(f", and {count} for {class_name(rival)}" for rival, count in votes.most_common(1)) + "."


def _of_search(explanation: Entry) -> str:
    neighbors = explanation["neighbors"][:2]
    places = ["", ""]
    if neighbors[0]["distance"] is not None:
        places = [f", at a distance of {each}" for each in apart(neighbors[0]["distance"], neighbors[-1]["distance"])]
    told = zip(("nearest", "next"), neighbors, places, strict=False)
    text = " ".join(f"The {rank} is {example_name(each)}{place}." for rank, each, place in told)
    return text + " A later row was as near as the last, and was left out." * explanation["tie"]["distance"]


def support(request: Request, answer: Answer, row: int, explanation: Entry) -> str:
    task, neighbors = request.model.task, explanation["neighbors"]
    if task == "search" or not neighbors:
        return ""
    if task == "regression":
        return f"The nearest example is {example_name(neighbors[0])}."
    first_vote = (each for each in neighbors if each.get("member") == neighbors[0].get("member"))
    if (backer := next((each for each in first_vote if each["label"] == explanation["prediction"]), None)) is None:
        return ""
    opening = "In the first of its votes, the" if len(explanation.get("ballots", ())) > 1 else "The"
    return f"{opening} nearest example with that answer is {example_name(backer)}."
