"""A tree's path, with the branches that it did not take."""

from typing import Any

from kernelglass.core.quoting import listed
from kernelglass.drawing.sections import Chart, Column, Lead, Part, table
from kernelglass.results.views import questions
from kernelglass.results.views.examples import contents, example_names, label_column, own_vector
from kernelglass.results.views.view import Record, View, shown

_MOST_INDENTS = 12


def working(record: Record, view: View) -> list[Part]:
    if "trees" not in record:
        return _tree(record, view)
    parts: list[Part] = []
    for tree in record["trees"]:
        parts += [Lead(f"Tree {tree['member']}"), *_tree(tree, view)]
        parts += questions.attributions(tree, view) if tree.get("attributions") else []
        parts += own_vector(tree, view) if tree.get("vector") else []
    return parts


def _tree(tree: Record, view: View) -> list[Part]:
    path, leaf = tree["path"], tree["leaf"]
    stations = [*path, leaf]
    rows = [("all training rows", "", stations[0]["rows"], "")]
    for depth, (step, onward) in enumerate(zip(path, stations[1:], strict=True)):
        indent, other = "  " * min(depth, _MOST_INDENTS), step["other"]
        rows.append(
            (f"{indent}|- otherwise", "", other["rows"], _named(other["prediction"]) + " ..." * (not other["leaf"]))
        )
        rows.append((f"{indent}`- {_test(step)}", shown(step["value"]), onward["rows"], ""))
    rows[-1] = (*rows[-1][:3], _outcome(tree))
    tests, values, counts, answers = zip(*rows, strict=True)
    grid = table(
        [
            Column("path", tests, widest=max(view.width - 48, 30), drawn=True),
            Column("this row", values, widest=14),
            Column("rows", [f"{count:,}" for count in counts], right=True),
            Column("answer", answers, widest=20),
        ],
        Chart([(0, count) for count in counts]),
    )
    parts: list[Part] = [grid]
    if "weighted" in leaf:
        parts.append(_weighting(leaf, tree["classes"]))
    if examples := leaf.get("examples"):
        parts.append(Lead("Training rows that reached the same leaf:"))
        parts.append(table([Column("example", example_names(examples)), *label_column(examples)]))
        parts += contents(examples, view)
    return parts


def _named(label: Any) -> str:
    return "the rest" if label is None else shown(label)


def _outcome(tree: Record) -> str:
    leaf = tree["leaf"]
    if "shares" not in leaf:
        return f"=> {shown(leaf['value'])}"
    shares, classes = leaf["shares"], tree["classes"]
    # Under a threshold the answer need not be the largest class. A member of several has no prediction.
    own = classes.index(tree["prediction"]) if "prediction" in tree else shares.index(max(shares))
    return f"=> {_named(classes[own])} {shares[own]:.0%}"


def _weighting(leaf: Record, classes: list[Any]) -> str:
    opening = "That share goes by the weights of the fit, and not by the number of rows."
    if "counts" not in leaf:
        return opening
    counts = (f"{_named(label)} {count:,}" for label, count in zip(classes, leaf["counts"], strict=True) if count)
    return f"{opening} The leaf's rows are: {', '.join(counts)}."


def _test(step: Record) -> str:
    subject, test = step["feature"], step["test"]
    if "absent" in step:
        return f'{subject} lacks "{step["column"]}"'
    if "column" in step:
        subject = f"[{step['column']}]"
    if "like" in step:
        subject, test = f"{subject} is missing, so goes as", step["like"]
    if test.endswith("missing"):
        return f"{subject} is {test}"
    if step.get("categories") is not None:
        return f"{subject} {test} {listed(step['categories'])}"
    return f"{subject} {test} {'(redacted)' if step.get('threshold') is None else step['threshold']}"
