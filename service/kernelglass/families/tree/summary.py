"""A path as one rule, with the tests on each feature merged."""

from typing import Any

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import counted, digits_apart, number
from kernelglass.inputs.notes import listed, quoted

_MOST_CONDITIONS = 12


def summarize(task: str, explanation: Entry) -> str:
    prediction = explanation["prediction"]
    answer = number(prediction, "", _digits(explanation)) if task == "regression" else quoted(prediction)
    leaf = explanation["leaf"]
    share = _largest_class(leaf) if "shares" in leaf else ""
    rows = counted(leaf["rows"], "training row")
    return f"Predicted {answer} because {_rule(explanation['path'])}. That leaf holds {rows}{share}."


def _largest_class(leaf: Entry) -> str:
    share = max(leaf["shares"])
    percent = f"{100 * share:.3g}%"
    if "weighted" not in leaf:
        return f", and that class has {percent} of it"
    if "counts" not in leaf:
        return f". By the weights of the fit, which need not be its share of the rows, that class has {percent}"
    own = leaf["counts"][leaf["shares"].index(share)]
    return f", {own} of them of that class. By the weights of the fit, that class has {percent}"


def _digits(explanation: Entry) -> int:
    """Enough to tell the leaf's value from those of the branches that were not taken."""
    others = [step["other"]["prediction"] for step in explanation["path"]]
    return digits_apart([explanation["prediction"], *(each for each in others if each is not None)])


def summarize_working(explanation: Entry) -> str:
    if "trees" not in explanation:
        rows = counted(explanation["leaf"]["rows"], "training row")
        share = "share, by the weights of the fit," if "weighted" in explanation["leaf"] else "share"
        return f"That is its {share} of a leaf of {rows}, which is reached because {_rule(explanation['path'])}."
    first = explanation["trees"][0]
    share = first["leaf"]["shares"][first["classes"].index(first["positive"])]
    label = quoted(first["positive"])
    measure = " by the weights of the fit" if "weighted" in first["leaf"] else ""
    return f"In tree {first['member']}, {_rule(first['path'])}, and {label} has {share:.0%} of that leaf{measure}."


def _rule(path: list[Entry]) -> str:
    by_subject: dict[str, list[Entry]] = {}
    for step in path:
        subject, column = quoted(step["feature"]), step.get("column")
        if "absent" in step:
            subject = f"{subject} lacks the word {quoted(column)}"
        elif column is not None:
            subject = f"the column {quoted(column)}" + (f" of {subject}" if column != step["feature"] else "")
        by_subject.setdefault(subject, []).append(step)
    conditions = [_condition(subject, steps) for subject, steps in by_subject.items()]
    if len(conditions) > _MOST_CONDITIONS:
        conditions[_MOST_CONDITIONS - 1 :] = [f"{len(conditions) - _MOST_CONDITIONS + 1} more conditions hold"]
    return " and ".join(conditions) or "the tree has no split"


def _condition(subject: str, steps: list[Entry]) -> str:
    def given(test: str, key: str) -> list[Any]:
        return [step[key] for step in steps if step["test"] == test]

    if "absent" in steps[0]:
        return subject
    tests = {step["test"] for step in steps}
    if all(step.get("like") and (step.get("threshold") is not None or step.get("categories")) for step in steps):
        # The leaf's rows are then mostly those that have such values, and not those that lack one.
        alike = _condition(subject, [step | {"test": step["like"], "like": None} for step in steps])
        return f"{subject} is missing (taken as {alike})"
    if "missing" in tests or tests == {"not missing"}:
        return f"{subject} is {steps[0]['test']}"
    above, at_most = given(">", "threshold"), given("<=", "threshold")
    among, outside = given("in", "categories"), given("not in", "categories")
    if None in (*above, *at_most, *among, *outside):
        return f"{subject} passes a redacted test"
    if above and at_most:
        return f"{_exactly(max(above))} < {subject} <= {_exactly(min(at_most))}"
    if above or at_most:
        return f"{subject} > {_exactly(max(above))}" if above else f"{subject} <= {_exactly(min(at_most))}"
    excluded = dict.fromkeys(category for categories in outside for category in categories)
    if not among:
        return f"{subject} is {'not' if len(excluded) == 1 else 'none of'} {listed(excluded)}"
    common = set(among[0]).intersection(*among).difference(excluded)
    return f"{subject} is {'one of ' * (len(common) > 1)}{listed(each for each in among[0] if each in common)}"


def _exactly(threshold: float) -> str:
    """Rounded, the rule could be false of the instance."""
    return repr(threshold).removesuffix(".0")
