"""A vote of neighbours in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import counted, digits_apart, example_name, number
from kernelglass.inputs.notes import quoted


def summarize_working(explanation: Entry) -> str:
    if "examples_withheld" in explanation:
        return "That follows from the votes of its nearest neighbours."
    label = explanation["threshold"]["positive"] if "threshold" in explanation else explanation["prediction"]
    voters, own, where = explanation["neighbors"], label, "its vote"
    if "ballots" in explanation:
        first, *others = explanation["ballots"]
        voters = [neighbor for neighbor in voters if neighbor["member"] == first["member"]]
        where = "the first of its votes" if others else where
        if label not in first["classes"] and len(explanation["probabilities"]) == 2:  # it is "the rest" there
            own = None
    backers = [neighbor for neighbor in voters if neighbor["label"] == own]
    return (
        f"In {where}, {len(backers)} of the {counted(len(voters), 'nearest neighbour')} voted for {quoted(label)}"
        f"{_of_weight(voters, backers)}. {_of_nearest(voters)}{_of_hashing(explanation)}"
    )


def _of_weight(voters: list[Entry], backers: list[Entry]) -> str:
    if voters[0]["weight"] is None:
        return ", and nearer ones weigh more"
    return f", with {sum(neighbor['weight'] for neighbor in backers):.0%} of the weight"


def _of_nearest(neighbors: list[Entry]) -> str:
    distance = neighbors[0]["distance"]
    where = "" if distance is None else f", at distance {number(distance)}"
    return f"The nearest is {example_name(neighbors[0])}{where}."


def _of_search(explanation: Entry) -> str:
    first, *others = explanation["neighbors"]
    text, measured = _of_nearest([first]), first["distance"] is not None
    if others:
        where = f", at {number(others[0]['distance'])}" if measured else ""
        text += f" The next is {example_name(others[0])}{where}."
    if len(others) > 1 and measured:
        text += f" All {len(others) + 1} are within {number(others[-1]['distance'])}."
    return text + " A later row was as near as the last, and was left out." * explanation["tie"]["distance"]


def summarize(task: str, explanation: Entry) -> str:
    return _of_neighbors(task, explanation) + _of_hashing(explanation)


def _of_hashing(explanation: Entry) -> str:
    if "looked_at" not in explanation:
        return ""
    return f" Hashing looked at {counted(explanation['looked_at'], 'row')}, and may have missed a nearer one."


def _of_total(task: str, explanation: Entry) -> str:
    if task == "regression":
        return f"Predicted {number(explanation['prediction'])}, a mean of its nearest neighbours."
    share = max(explanation.get("probabilities", [0]))
    vote = f", which has {share:.0%} of its nearest neighbours' vote" if share else ""
    return f"Predicted {quoted(explanation['prediction'])}{vote}."


def _of_neighbors(task: str, explanation: Entry) -> str:
    prediction, neighbors = explanation["prediction"], explanation["neighbors"]
    if task == "search":
        return _of_search(explanation)
    if "examples_withheld" in explanation:
        return _of_total(task, explanation)
    if not neighbors:
        return f"Predicted {quoted(prediction)}, the outlier label: no training row is within the radius."
    among = f"the {counted(len(neighbors), 'nearest neighbour')}"
    nearest, weight = _of_nearest(neighbors), neighbors[0]["weight"]
    uniform = weight is not None and all(neighbor["weight"] == weight for neighbor in neighbors)
    if task == "regression":
        targets = [neighbor["label"] for neighbor in neighbors]
        mean, low, high = (number(each, "", digits_apart(targets)) for each in (prediction, min(targets), max(targets)))
        span = f"all {low}" if low == high else f"{low} to {high}"
        return f"Predicted {mean}, the {'' if uniform else 'weighted '}mean of {among} ({span}). {nearest}"
    backers = [neighbor for neighbor in neighbors if neighbor["label"] == prediction]
    share = "" if uniform else _of_weight(neighbors, backers)
    tied = " The vote was tied, and went to the first class." if explanation["tie"]["vote"] else ""
    return f"Predicted {quoted(prediction)}: {len(backers)} of {among} voted for it{share}.{tied} {nearest}"
