"""A smoother's weighted rows in a terminal."""

from kernelglass.cli.render.examples import contents, example_names, label_column, number_columns
from kernelglass.cli.render.layout import Column, Record, View, number, table


def working(record: Record, view: View) -> list[str]:
    rows, others = record["neighbors"], record["others"]
    lines = [
        (name, row["weight"], row["weight"] * row["label"]) for name, row in zip(example_names(rows), rows, strict=True)
    ]
    if others["count"]:
        lines.append((f"{others['count']:,} more", others["weight"], others["sum"]))
    lines.append(("= value", 1.0, sum(line[2] for line in lines)))
    names, weights, amounts = zip(*lines, strict=True)
    columns = [
        Column("example", list(names)),
        *label_column(rows),
        *number_columns(rows, "distance"),
        Column("weight", list(map(number, weights)), right=True),
        Column("weight*label", [number(amount, "+") for amount in amounts], right=True),
    ]
    return table(columns) + contents(rows, view)
