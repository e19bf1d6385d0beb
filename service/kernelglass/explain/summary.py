"""The pieces that every family's summary is made of."""

from kernelglass.explain.examples import Entry
from kernelglass.features.notes import quoted


def number(value: float, sign: str = "") -> str:
    if value == 0:
        return "0"
    return f"{value:{sign},.0f}" if 1000 <= abs(value) < 1e12 else f"{value:{sign}.3g}"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def example_name(example: Entry) -> str:
    if example["id"] is not None:
        return quoted(example["id"])
    return (
        "an example without a row number"
        if example["training_row"] is None
        else f"training row {example['training_row']}"
    )


def of_attributions(found: Entry | None) -> str:
    """The leading ones, if there are any."""
    if not found:
        return ""
    values = found["values"]
    leading = [(name, values[name]) for _, name in sorted(zip(map(abs, values.values()), values, strict=True))[:-4:-1]]
    named = ", ".join(f"{quoted(name)} ({number(value, '+')})" for name, value in leading if value)
    if not named:
        return ""
    against = "the baseline" if found["baseline"] else f"the nearest {quoted(found['rival'])} rows"
    return f" Against {against}, the leading features are {named}."
