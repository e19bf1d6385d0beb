"""A vote of neighbours in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import counted, example_name, number
from kernelglass.features.notes import quoted


def _of_members(explanation: Entry) -> str:
    prediction, (first, *others) = explanation["prediction"], explanation["ballots"]
    voters = [neighbor for neighbor in explanation["neighbors"] if neighbor["member"] == first["member"]]
    weights = [neighbor["weight"] for neighbor in voters if neighbor["label"] == prediction]
    if prediction not in first["classes"] and len(explanation["probabilities"]) == 2:  # it is "the rest" there
        weights = [neighbor["weight"] for neighbor in voters if neighbor["label"] is None]
    return (
        f"Predicted {quoted(prediction)} with a probability of {max(explanation['probabilities']):.0%}. "
        f"In {'the first of its votes' if others else 'its vote'}, {len(weights)} of the "
        f"{counted(len(voters), 'nearest neighbour')} voted for it, with {sum(weights):.0%} of the weight. "
        f"The nearest is {example_name(voters[0])}, at distance {number(voters[0]['distance'])}."
    )


def _of_search(explanation: Entry) -> str:
    first, *others = explanation["neighbors"]
    text = f"The nearest is {example_name(first)}, at distance {number(first['distance'])}."
    if others:
        text += f" The next is {example_name(others[0])}, at {number(others[0]['distance'])}."
    if len(others) > 1:
        text += f" All {len(others) + 1} are within {number(others[-1]['distance'])}."
    return text + " A later row was as near as the last, and was left out." * explanation["tie"]["distance"]


def summarize(task: str, explanation: Entry) -> str:
    text = _of_neighbors(task, explanation)
    if "looked_at" in explanation:
        text += f" Hashing looked at {counted(explanation['looked_at'], 'row')}, and may have missed a nearer one."
    return text


def _of_neighbors(task: str, explanation: Entry) -> str:
    prediction, neighbors = explanation["prediction"], explanation["neighbors"]
    if task == "search":
        return _of_search(explanation)
    if "ballots" in explanation:
        return _of_members(explanation)
    if not neighbors:
        return f"Predicted {quoted(prediction)}, the outlier label: no training row is within the radius."
    among = f"the {counted(len(neighbors), 'nearest neighbour')}"
    nearest = f"The nearest is {example_name(neighbors[0])}, at distance {number(neighbors[0]['distance'])}."
    uniform = all(neighbor["weight"] == neighbors[0]["weight"] for neighbor in neighbors)
    if task == "regression":
        targets = [neighbor["label"] for neighbor in neighbors]
        span = f"{number(min(targets))} to {number(max(targets))}"
        return (
            f"Predicted {number(prediction)}, the {'' if uniform else 'weighted '}mean of {among} ({span}). {nearest}"
        )
    weights = [neighbor["weight"] for neighbor in neighbors if neighbor["label"] == prediction]
    share = "" if uniform else f", with {sum(weights):.0%} of the weight"
    tied = " The vote was tied, and went to the first class." if explanation["tie"]["vote"] else ""
    return f"Predicted {quoted(prediction)}: {len(weights)} of {among} voted for it{share}.{tied} {nearest}"
