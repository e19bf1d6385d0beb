"""The steps of a path, each stating a test that is true of the value beside it."""

from collections.abc import Callable
from itertools import pairwise
from math import isinf, isnan
from typing import Any

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.families.tree.conditions import Crossings, Reading
from kernelglass.inputs.schema import NONE, UNSEEN
from kernelglass.model import MIXED


def steps(
    request: Request, reading: Reading, row: int, point: list[float], labels: Callable[[list[int]], list[Any]]
) -> list[Entry]:
    """`labels` gives the label of each of some nodes."""
    tree = reading.tree
    nodes = tree.path(point)
    others = [sum(tree.children[node].tolist()) - taken for node, taken in pairwise(nodes)]
    found = []
    for node, other, label in zip(nodes, others, labels(others), strict=False):
        column = int(tree.columns[node])
        left = tree.goes_left(node, point[column])
        step = _in_own_units(request, reading, row, node, left) or _in_model_space(request, reading, node, point, left)
        step |= {"rows": int(tree.rows[node]), "node": node, "left": left}
        step["other"] = {"node": other, "rows": int(tree.rows[other]), "prediction": label}
        step["other"]["leaf"] = tree.split_at(other) is None
        if request.wants("vectors") and not request.hidden:
            threshold = min(max(float(tree.thresholds[node]), -1e300), 1e300)  # JSON has no infinity
            step["split"] = {"column": column, "threshold": threshold, "missing_left": bool(tree.missing_left[node])}
        found.append(step)
    return found


def _in_own_units(request: Request, reading: Reading, row: int, node: int, left: bool) -> Entry | None:
    column, batch = int(reading.tree.columns[node]), request.batch
    if (owner := int(reading.member.owners[column])) == MIXED:
        return None
    feature, code = request.model.features[owner], float(batch.values[row, owner])
    value, test = feature.decode(code), None
    if feature.type == "number" and (crossings := reading.crossings(column)):
        test = _comparison(crossings, node, left, code)
    elif feature.type == "category" and (encoding := reading.encoding(owner, column, batch[row : row + 1])):
        codes, with_it = encoding[0], reading.tree.goes_left(node, encoding[1]) == left
        test = _membership(feature.categories, codes[with_it].tolist(), codes[~with_it].tolist())
        if isnan(code) or code == NONE:
            test = _missing(test)
        elif code not in codes[with_it]:
            return None
        elif code == UNSEEN:
            value = batch.unseen[batch.first_row + row, owner]
    if test is None:
        return None
    return {"feature": feature.name, **(_redacted(test) if feature.name in request.hidden else test), "value": value}


def _in_model_space(request: Request, reading: Reading, node: int, point: list[float], left: bool) -> Entry:
    column = int(reading.tree.columns[node])
    owner, value, crossings = reading.member.owners[column], point[column], reading.crossings(column, True)
    assert crossings is not None
    test, name = _comparison(crossings, node, left, value) or {}, reading.member.column_names[column]
    feature = None if owner == MIXED else request.model.feature_names[owner]
    # A column's name may hold a category or a word, and its value shows the steps' statistics.
    if request.hidden and (feature is None or feature in request.hidden):
        name = f"column {column}"
        return {"feature": feature or name, "column": name, **_redacted(test), "value": None}
    return {"feature": feature or name, "column": name, **test, "value": None if isnan(value) else value}


def _comparison(crossings: Crossings, node: int, left: bool, value: float) -> Entry | None:
    """None if the value is not on the side where it should be, since a curve's rounding need not be monotone."""
    (exact, short), below = crossings.of(node), left == crossings.rises
    if isinf(exact):
        return {"test": "missing" if isnan(value) else "not missing"}
    test = {"test": "<=" if below else ">", "threshold": short}
    if isnan(value):
        return _missing(test)
    if (value <= short) == below:
        return test
    return test | {"threshold": exact} if (value <= exact) == below else None


def _membership(categories: tuple[Any, ...], with_it: list[float], against: list[float]) -> Entry:
    """Worded so that it holds for categories that the model never saw, too."""
    if not against:
        return {"test": "not missing"}
    excludes = UNSEEN in with_it or (UNSEEN not in against and len(against) < len(with_it))
    codes = against if excludes else with_it
    return {"test": "not in" if excludes else "in", "categories": [categories[int(code)] for code in codes]}


def _missing(test: Entry) -> Entry:
    """`test` is passed by the values that a missing one goes along with."""
    if test["test"] == "not missing" or test.get("categories") == []:
        return {"test": "missing"}
    return test | {"test": "missing", "like": test["test"]}


def _redacted(test: Entry) -> Entry:
    return {key: None if key in ("threshold", "categories") else value for key, value in test.items()}
