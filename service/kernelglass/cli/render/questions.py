"""Attributions, counterfactuals, radii and novelty as text for a terminal."""

from typing import Any

from kernelglass.cli.render.layout import Column, Record, View, amounts, number, paragraph, shown, table

_MOST_ATTRIBUTIONS = 12
_MOST_ABSENT = 5


def attributions(entry: Record, view: View) -> list[str]:
    found = entry["attributions"]
    values, absent = found["values"], set(found.get("absent", ()))
    rows = _leading({name: value for name, value in values.items() if name not in absent}, _MOST_ATTRIBUTIONS, "")
    rows += _leading({name: values[name] for name in found.get("absent", ())}, _MOST_ABSENT, "absent: ")
    total = sum(values.values())
    if found["baseline"]:
        rows.append(("baseline", found["baseline"]["value"]))
        total = entry.get("value", found["baseline"]["value"] + total)
        method = "Shapley values" if found["exact"] else f"Approximate shares ({found['method'].replace('_', ' ')})"
        against = "zeros in model space" if found["baseline"]["source"] == "zero" else found["baseline"]["rows"]
        title = f"{method}, against a baseline of {against}:"
    else:
        title = f"Distance to the nearest {shown(found['rival'])} rows, less that to the predicted class's:"
    names = [name for name, _ in rows] + ["= value" if found["baseline"] else "= difference"]
    printed = amounts([value for _, value in rows], total)
    columns = [Column("feature", names, widest=40), Column("part", printed, right=True)]
    note = 'A word marked "absent" is not in the text, and counts by its absence.' if absent else ""
    return ["", *paragraph(title, view.width), *table(columns), *paragraph(note, view.width)]


def _leading(values: dict[str, float], most: int, prefix: str) -> list[tuple[str, float]]:
    """The largest, and then all others as one."""
    ranked = sorted(values.items(), key=lambda item: -abs(item[1]))
    rows, others = ranked[:most], [value for _, value in ranked[most:]]
    rows += [(f"{len(others):,} more", sum(others))] if others else []
    return [(prefix + name, value) for name, value in rows]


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
