"""How the rows of a leaf divide, and the path to it as one rule, with the tests on each feature merged."""

from typing import Any

from kernelglass.core.quoting import listed, quoted
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.wording import class_name, digits_apart, number, part_of, percents_apart
from kernelglass.model.answering import Answer

_MOST_CONDITIONS = 3


def opening(task: str, explanation: Entry) -> str | None:
    if "trees" in explanation:
        return None
    prediction, leaf = explanation["prediction"], explanation["leaf"]
    group = f"training example{'s' * (leaf['rows'] != 1)} that the tree groups it with"
    rows = f"the {leaf['rows']:,} {group}"
    if task == "regression":
        # Enough digits to tell the leaf's value from those of the branches that were not taken.
        others = [step["other"]["prediction"] for step in explanation["path"]]
        digits = digits_apart([prediction, *(each for each in others if each is not None)])
        return f"Predicted {number(prediction, digits)}, going by {rows}."
    predicted, shares = f"Predicted {class_name(prediction)}", leaf["shares"]
    best, second, *_ = sorted([*shares, 0], reverse=True)
    tied = ", a tie that the order of the classes settled" if best == second else ""
    weight = f"{percents_apart(best, second)[0]} of the weight that training gave"
    if "counts" not in leaf:
        return f"{predicted}, which has {weight} {rows}{tied}."
    weighted = f", with {weight} them" if "weighted" in leaf else ""
    return f"{predicted}, like {part_of(leaf['counts'][shares.index(best)], leaf['rows'])} {group}{weighted}{tied}."


def support(request: Request, answer: Answer, row: int, explanation: Entry) -> str:
    trees = explanation.get("trees", [explanation])
    path, start = trees[0]["path"], "In the first of its trees, the" if len(trees) > 1 else "The"
    by_subject: dict[str, list[Entry]] = {}
    for step in path:
        by_subject.setdefault(_subject(step), []).append(step)
    if len(by_subject) <= _MOST_CONDITIONS:
        conditions = [_condition(subject, steps) for subject, steps in by_subject.items()]
        rule = " and ".join(filter(None, [", ".join(conditions[:-1]), *conditions[-1:]]))
        return f"{start} rule is that {rule}." if rule else f"{start} rule holds for every case."
    turning = [step for step in path if step["other"]["prediction"] != explanation["prediction"]]
    subject = _subject((turning or path)[-1])
    condition = _condition(subject, by_subject[subject])
    return f"{start} rule has {len(by_subject)} conditions, and the last that mattered is that {condition}."


def is_on_path(explanation: Entry, reason: Entry) -> bool:
    """A feature off the path has an effect too, by the branches that the baseline's rows take."""
    column = reason.get("word", reason.get("column"))
    steps = (step for tree in explanation.get("trees", [explanation]) for step in tree["path"])
    if column is None:
        return any(step["feature"] == reason["feature"] for step in steps)
    return any(step.get("column") == column for step in steps)


def _subject(step: Entry) -> str:
    feature, column = quoted(step["feature"]), step.get("column")
    if "absent" in step:
        return f"{feature} lacks the word {quoted(column)}"
    if column is None:
        return feature
    return f"the column {quoted(column)}" + (f" of {feature}" if column != step["feature"] else "")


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
        return f"{subject} is above {_exactly(max(above))} but at most {_exactly(min(at_most))}"
    if above:
        return f"{subject} is above {_exactly(max(above))}"
    if at_most:
        return f"{subject} is at most {_exactly(min(at_most))}"
    excluded = dict.fromkeys(category for categories in outside for category in categories)
    if not among:
        return f"{subject} is {'not' if len(excluded) == 1 else 'none of'} {listed(excluded)}"
    common = set(among[0]).intersection(*among).difference(excluded)
    return f"{subject} is {'one of ' * (len(common) > 1)}{listed(each for each in among[0] if each in common)}"


def _exactly(threshold: float) -> str:
    """Rounded, the rule could be false of the instance."""
    return repr(threshold).removesuffix(".0")
