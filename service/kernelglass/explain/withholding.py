"""Takes out of an explanation the numbers from which an example's hidden values could be solved.

What is left follows from the predictions, or says which examples were listed. No total depends on those that were.
For a caller who may see no training row, every feature is hidden and no example is listed.
"""

from collections import Counter

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.model.averages import FEWEST_ROWS

_REASON = "redacted values could be solved from them."


def withhold(request: Request, explanation: Entry) -> None:
    """The summary is written afterwards, so it cannot repeat what is taken out here."""
    for decision in explanation.get("decisions", ()):
        _from_ledger(decision)
        request.unavailable(f"terms: the examples' own numbers are withheld, since {_REASON}")
    if "neighbors" in explanation:
        _from_neighbors(explanation)
        request.unavailable(f"neighbors: their distances and unequal weights are withheld, since {_REASON}")
    if explanation.get("robustness") and ("decisions" in explanation or "neighbors" in explanation):
        explanation["robustness"] = None
        request.unavailable("robustness: the radius is measured from examples that have redacted values.")
    if explanation.get("novelty"):
        explanation["novelty"]["distance"] = None
        request.unavailable("novelty: its distance is measured to rows that have redacted values.")
    parts = [part for name in ("decisions", "sums", "trees") for part in explanation.get(name) or ()]
    for part in (explanation, *parts):
        _from_attributions(request, part)
        if not request.shows_rows:
            _examples_from(request, part)
    if not request.shows_rows:
        explanation["examples_withheld"] = True
        request.unavailable('examples: the key lacks the right "examples", so all training values count as redacted.')


def _examples_from(request: Request, part: Entry) -> None:
    for holder, name in (part, "terms"), (part, "neighbors"), (part.get("leaf", {}), "examples"):
        if name in holder:
            holder[name] = []
    if request.model.task == "regression":
        for step in part.get("path", ()):
            step["other"]["prediction"] = None  # that of a small branch is a row's target


def _from_ledger(decision: Entry) -> None:
    """All terms become one sum. Split by sign or by size, a sum may hold a single example's term."""
    count = len(decision["terms"]) + sum(side["count"] for side in decision["rest"].values())
    for term in decision["terms"]:
        term.update(alpha=None, kernel=None, term=None, slack=None)
    total = decision["value"] - decision["intercept"]
    rest = {side: {"count": 0, "sum": 0.0} for side in ("positive", "negative")}
    rest["positive" if total >= 0 else "negative"] = {"count": count, "sum": total}
    decision.update(rest=rest, coverage=None)
    if "geometric_margin" in decision:  # |w| gives the distance between two support vectors
        decision["geometric_margin"] = None


def _from_neighbors(explanation: Entry) -> None:
    neighbors = explanation["neighbors"]
    equal = "others" not in explanation and _have_equal_say(neighbors)
    for neighbor in neighbors:
        neighbor["distance"] = None
        if "distance_by_feature" in neighbor:
            neighbor["distance_by_feature"] = None
        if not equal:
            neighbor["weight"] = None
    for ballot in () if equal else explanation.get("ballots", ()):
        ballot["shares"] = None
    if "others" in explanation:
        count = len(neighbors) + explanation["others"]["count"]
        explanation["others"] = {"count": count, "weight": 1.0, "sum": explanation["prediction"]}


def _have_equal_say(neighbors: list[Entry]) -> bool:
    voters = Counter(neighbor.get("member") for neighbor in neighbors)
    return all(neighbor["weight"] == 1 / voters[neighbor.get("member")] for neighbor in neighbors)


def _from_attributions(request: Request, part: Entry) -> None:
    if not part.get("attributions"):
        return
    baseline = part["attributions"]["baseline"]
    if baseline is None:
        part["attributions"] = None
        request.unavailable("attributions: a contrast with the nearest rows would show their redacted values.")
    elif baseline["source"] not in ("request", "zero", "average") and baseline["rows"] < FEWEST_ROWS:
        part["attributions"] = None
        request.unavailable(
            f"attributions: the model's baseline has fewer than {FEWEST_ROWS} rows, so they would show its "
            "redacted values. Send a baseline of your own."
        )
