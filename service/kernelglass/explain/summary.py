"""A plain sentence or two, made from an explanation's own numbers."""

from kernelglass.explain.examples import Entry
from kernelglass.features.notes import quoted


def _number(value: float, sign: str = "") -> str:
    if value == 0:
        return "0"
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e12 else f"{value:{sign}.3g}"


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def _example(example: Entry) -> str:
    if example["id"] is not None:
        return quoted(example["id"])
    return (
        "an example without a row number"
        if example["training_row"] is None
        else f"training row {example['training_row']}"
    )


def _sum_in_words(decision: Entry) -> str:
    """With the ledger's own signs."""
    rest = decision["rest"].values()
    count = len(decision["terms"]) + sum(side["count"] for side in rest)
    pull = sum(term["term"] for term in decision["terms"]) + sum(side["sum"] for side in rest)
    intercept = _number(decision["intercept"], "+")
    words = f"{_number(pull, '+')} from {_count(count, 'support vector')} and {intercept} from the intercept"
    if not decision["terms"]:
        return f"{words}."
    strongest = decision["terms"][0]
    return f"{words}. The largest term, {_number(strongest['term'], '+')}, is from {_example(strongest)}."


def _contest(decision: Entry) -> str:
    sides = ["the rest" if decision[side] is None else quoted(decision[side]) for side in ("positive", "negative")]
    winner, loser = sides if decision["winner"] == decision["positive"] else sides[::-1]
    return f"{winner} beat {loser} with a value of {_number(decision['value'], '+')}: {_sum_in_words(decision)}"


def of_ledgers(task: str, explanation: Entry) -> str:
    prediction, decision, votes = explanation["prediction"], explanation["decisions"][0], explanation["votes"]
    if task == "regression":
        return f"Predicted {_number(prediction)}: {_sum_in_words(decision)}"
    if task == "novelty":
        verdict = "An inlier" if prediction == 1 else "An outlier"
        return f"{verdict}, with a score of {_number(decision['value'], '+')}: {_sum_in_words(decision)}"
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


def of_neighbors(task: str, explanation: Entry) -> str:
    prediction, neighbors = explanation["prediction"], explanation["neighbors"]
    if not neighbors:
        return f"Predicted {quoted(prediction)}, the outlier label: no training row is within the radius."
    among = f"the {_count(len(neighbors), 'nearest neighbour')}"
    nearest = f"The nearest is {_example(neighbors[0])}, at distance {_number(neighbors[0]['distance'])}."
    uniform = all(neighbor["weight"] == neighbors[0]["weight"] for neighbor in neighbors)
    if task == "regression":
        targets = [neighbor["label"] for neighbor in neighbors]
        span = f"{_number(min(targets))} to {_number(max(targets))}"
        return (
            f"Predicted {_number(prediction)}, the {'' if uniform else 'weighted '}mean of {among} ({span}). {nearest}"
        )
    weights = [neighbor["weight"] for neighbor in neighbors if neighbor["label"] == prediction]
    share = "" if uniform else f", with {sum(weights):.0%} of the weight"
    tied = " The vote was tied, and went to the first class." if explanation["tie"]["vote"] else ""
    return f"Predicted {quoted(prediction)}: {len(weights)} of {among} voted for it{share}.{tied} {nearest}"


def of_features(explanation: Entry) -> str:
    """The leading attributions, if there are any."""
    holder = explanation["decisions"][0] if "decisions" in explanation else explanation
    if not (found := holder.get("attributions")):
        return ""
    values = found["values"]
    leading = [(name, values[name]) for _, name in sorted(zip(map(abs, values.values()), values, strict=True))[:-4:-1]]
    named = ", ".join(f"{quoted(name)} ({_number(value, '+')})" for name, value in leading if value)
    if not named:
        return ""
    against = "the baseline" if found["baseline"] else f"the nearest {quoted(found['rival'])} rows"
    return f" Against {against}, the leading features are {named}."
