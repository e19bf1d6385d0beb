"""A tree's path in a terminal, with the branches that it did not take."""

from typing import Any

from kernelglass.cli.render import questions
from kernelglass.cli.render.examples import contents, example_names, label_column, own_vector
from kernelglass.cli.render.layout import Column, Record, View, paragraph, shown, table
from kernelglass.inputs.notes import listed

_MOST_INDENTS = 12


def working(record: Record, view: View) -> list[str]:
    if "trees" not in record:
        return _tree(record, view)
    lines = []
    for tree in record["trees"]:
        lines += ["", *paragraph(f"Tree {tree['member']}", view.width), *_tree(tree, view)]
        lines += questions.attributions(tree, view) if tree.get("attributions") else []
        lines += own_vector(tree, view) if tree.get("vector") else []
    return lines


def _tree(tree: Record, view: View) -> list[str]:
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
    lines = table(
        [
            Column("path", tests, widest=max(view.width - 48, 30)),
            Column("this row", values, widest=14),
            Column("rows", [f"{count:,}" for count in counts], right=True),
            Column("answer", answers, widest=20),
        ]
    )
    if "weighted" in leaf:
        lines += paragraph(_weighting(leaf, tree["classes"]), view.width)
    if examples := leaf.get("examples"):
        lines += table([Column("example", example_names(examples)), *label_column(examples)])
        lines += contents(examples, view)
    return lines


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
