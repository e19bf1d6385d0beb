"""Attributions, counterfactuals, radii and novelty as text for a terminal."""

from heapq import nlargest
from typing import Any

from kernelglass.cli.render.layout import Column, Record, View, number, paragraph, shown, table

_MOST_ATTRIBUTIONS = 12


def attributions(entry: Record, view: View) -> list[str]:
    found = entry["attributions"]
    leading = nlargest(_MOST_ATTRIBUTIONS, found["values"].items(), key=lambda item: abs(item[1]))
    if others := len(found["values"]) - len(leading):
        leading.append((f"{others:,} more", sum(found["values"].values()) - sum(value for _, value in leading)))
    if found["baseline"]:
        value = entry.get("value", found["baseline"]["value"] + sum(found["values"].values()))
        leading += [("baseline", found["baseline"]["value"]), ("= value", value)]
        method = "Shapley values" if found["exact"] else f"Approximate shares ({found['method'].replace('_', ' ')})"
        rows = "zeros in model space" if found["baseline"]["source"] == "zero" else found["baseline"]["rows"]
        title = f"{method}, against a baseline of {rows}:"
    else:
        title = f"Distance to the nearest {shown(found['rival'])} rows, less that to the predicted class's:"
    amounts = [number(value, "+") for _, value in leading]
    columns = [Column("feature", [name for name, _ in leading], widest=40), Column("part", amounts, right=True)]
    return ["", *paragraph(title, view.width), *table(columns)]


def counterfactual(record: Record, view: View) -> list[str]:
    found = record["counterfactual"]
    changes = "; ".join(f"{c['feature']} from {_exact(c['from'])} to {_exact(c['to'])}" for c in found["changes"])
    none = "There is none under these rules." if found.get("exact") else "None was found."
    text = f"It is {shown(found['prediction'])} with {changes or 'no change'}." if found["found"] else none
    return ["", *paragraph(f"Counterfactual: {text}", view.width)]


def _exact(value: Any) -> str:
    """Rounded, a value just past the boundary could fall back over it."""
    return "missing" if value is None else str(value)


def robustness(record: Record, view: View) -> list[str]:
    found = record["robustness"]
    reach = "at all" if found["unbounded"] else f"within {number(found['radius'])} ({found['norm']}, in model space)"
    text = "nothing is proven for this row" if found["radius"] == 0 else f"no point {reach} gets another label"
    return ["", *paragraph(f"Robustness: {text}.", view.width)]


def novelty(record: Record, view: View) -> list[str]:
    share = record["novelty"]["p_value"]
    return ["", *paragraph(f"Novelty: {share:.1%} of training rows lie at least as far from the others.", view.width)]
