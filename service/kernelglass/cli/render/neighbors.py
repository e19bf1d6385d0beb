"""Neighbours in a terminal: those that voted, that a search found, or that a smoother weighs."""

from typing import Any

from kernelglass.cli.render.examples import contents, example_names, label_column, number_columns, own_vector
from kernelglass.cli.render.layout import Column, Record, View, amounts, paragraph, shown, table
from kernelglass.explain.rounding import adding_up, percents


def working(record: Record, view: View) -> list[str]:
    if "ballots" not in record:
        return _neighbors(record["neighbors"], view, record.get("others"))
    return [line for ballot in record["ballots"] for line in _ballot(ballot, record["neighbors"], view)]


def _ballot(ballot: Record, neighbors: list[Record], view: View) -> list[str]:
    def named(label: Any) -> str:
        return "the rest" if label is None else shown(label)

    count = "nearer neighbours weigh more"
    if ballot["shares"] is not None:
        shares = zip(ballot["classes"], ballot["shares"], percents(ballot["shares"]), strict=True)
        count = ", ".join(f"{named(label)} {text}" for label, share, text in shares if share)
    rows = [row | {"label": named(row["label"])} for row in neighbors if row["member"] == ballot["member"]]
    lines = ["", *paragraph(f"Vote {ballot['member']}: {count}", view.width), *_neighbors(rows, view)]
    return lines + (own_vector(ballot, view) if ballot.get("vector") else [])


def _neighbors(rows: list[Record], view: View, others: Record | None = None) -> list[str]:
    """With `others`, which stands for the rows that are not listed, the table adds up to the answer."""
    names, weights = example_names(rows), [row["weight"] for row in rows]
    voted = any(row["label"] is not None for row in rows)  # in a search, none has a label
    numbers = number_columns(rows, "distance")
    if others is not None and None not in weights:
        parts = [row["weight"] * row["label"] for row in rows]
        if others["count"]:
            names.append(f"{others['count']:,} more")
            weights.append(others["weight"])
            parts.append(others["sum"])
        names.append("= value")
        numbers.append(Column("weight", adding_up(weights, 1.0, 4, ""), right=True))
        numbers.append(Column("weight*label", amounts(parts, sum(parts)), right=True))
    elif voted and None not in weights:
        numbers.append(Column("weight", adding_up(weights, 1.0, 4, "")[:-1], right=True))
    if not names:
        return []
    heading = "neighbour" if others is None else "example"
    return table([Column(heading, names), *label_column(rows), *numbers]) + contents(rows, view)
