"""A smoother's weighted rows in a terminal."""

from kernelglass.cli.render.examples import contents, example_names, label_column, number_columns
from kernelglass.cli.render.layout import Column, Record, View, amounts, table
from kernelglass.explain.rounding import adding_up


def working(record: Record, view: View) -> list[str]:
    rows, others = record["neighbors"], record["others"]
    if rows and rows[0]["weight"] is None:
        return table([Column("example", example_names(rows)), *label_column(rows)]) + contents(rows, view)
    lines = [
        (name, row["weight"], row["weight"] * row["label"]) for name, row in zip(example_names(rows), rows, strict=True)
    ]
    if others["count"]:
        lines.append((f"{others['count']:,} more", others["weight"], others["sum"]))
    names, weights, parts = zip(*lines, strict=True)
    columns = [
        Column("example", [*names, "= value"]),
        *label_column(rows),
        *number_columns(rows, "distance"),
        Column("weight", adding_up(weights, 1.0, 4, ""), right=True),
        Column("weight*label", amounts(parts, sum(parts)), right=True),
    ]
    return table(columns) + contents(rows, view)
