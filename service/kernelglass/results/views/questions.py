"""Reasons, attributions, counterfactuals, radii and novelty."""

from typing import Any

from kernelglass.drawing.sections import Chart, Column, Lead, Part, table
from kernelglass.results.views.view import Record, View, amounts, number, shown

_MOST_ATTRIBUTIONS = 12
_MOST_ABSENT = 5
_MOST_REASONS = 6  # on each side


def reasons(record: Record, view: View) -> list[Part]:
    given, basis = record["reasons"], record.get("reasons_basis") or {}
    found = [each for each in given if each["effect"]] or given
    leading = found if len(found) <= 2 * _MOST_REASONS else found[:_MOST_REASONS] + found[-_MOST_REASONS:]
    meaning = f"speaks for {shown(record['prediction'])}" if record.get("classes") else "speaks for the answer"
    if basis.get("rival") is not None:
        meaning = f"speaks for {shown(record['prediction'])} rather than {shown(basis['rival'])}"
    elif isinstance(record["prediction"], float) and not record.get("classes"):
        meaning = "raises the answer"
    names = Column("reason", list(map(_reason, leading)), widest=max(view.width - 40, 20))
    effects = Column("effect", [number(each["effect"], "+") for each in leading], right=True)
    bars = Chart([(0, each["effect"]) for each in leading])
    notes = [f"{len(found) - len(leading):,} more lie between these."] if len(found) > len(leading) else []
    if len(found) < len(given):
        notes.append(f"{len(given) - len(found):,} more had no effect.")
    if record.get("path") or record.get("trees"):
        notes.append("A feature off the path has an effect if other cases meet it, and this value would count there.")
    return [Lead(f"Reasons. An effect above 0 {meaning}:"), table([names, effects], bars), *notes]


def _reason(reason: Record) -> str:
    name = reason.get("column") or reason["feature"]
    if "word" in reason:
        return f'{name}: {"without " * ("absent" in reason)}"{reason["word"]}"'
    if "pattern" in reason:
        return f"{name}: {reason['pattern']}"
    return f"{name} = {shown(reason['value'])}" if "value" in reason else name


def attributions(entry: Record, view: View) -> list[Part]:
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
    notes = ['A word marked "absent" is not in the text, and counts by its absence.'] if absent else []
    bars = Chart([(0, value) for _, value in rows[: len(rows) - bool(found["baseline"])]])
    return [Lead(title), table(columns, bars), *notes]


def _leading(values: dict[str, float], most: int, prefix: str) -> list[tuple[str, float]]:
    """The largest, and then all others as one."""
    ranked = sorted(values.items(), key=lambda item: -abs(item[1]))
    rows, others = ranked[:most], [value for _, value in ranked[most:]]
    rows += [(f"{len(others):,} more", sum(others))] if others else []
    return [(prefix + name, value) for name, value in rows]


def counterfactual(record: Record, view: View) -> list[Part]:
    found = record["counterfactual"]
    changes = "; ".join(f"{c['feature']} from {_exact(c['from'])} to {_exact(c['to'])}" for c in found["changes"])
    none = "There is none under these rules." if found.get("exact") else "None was found."
    text = f"It is {shown(found['prediction'])} with {changes or 'no change'}." if found["found"] else none
    return [Lead(f"Counterfactual: {text}")]


def _exact(value: Any) -> str:
    """Rounded, a value just past the boundary could fall back over it."""
    return "missing" if value is None else str(value)


def robustness(record: Record, view: View) -> list[Part]:
    found = record["robustness"]
    reach = "at all" if found["unbounded"] else f"within {number(found['radius'])} ({found['norm']}, in model space)"
    text = "nothing is proven for this row" if found["radius"] == 0 else f"no point {reach} gets another label"
    return [Lead(f"Robustness: {text}.")]


def novelty(record: Record, view: View) -> list[Part]:
    share = record["novelty"]["p_value"]
    return [Lead(f"Novelty: {share:.1%} of training rows lie at least as far from the others.")]
