"""Neighbours: those that voted, that a search found, or that a smoother weighs."""

from typing import Any

from kernelglass.core.rounding import adding_up, percents
from kernelglass.drawing.sections import Chart, Column, Lead, Part, table
from kernelglass.results.views.examples import contents, example_names, label_column, number_columns, own_vector
from kernelglass.results.views.view import Record, View, amounts, shown


def working(record: Record, view: View) -> list[Part]:
    if "ballots" not in record:
        return _neighbors(record["neighbors"], view, record.get("others"))
    return [line for ballot in record["ballots"] for line in _ballot(ballot, record["neighbors"], view)]


def _ballot(ballot: Record, neighbors: list[Record], view: View) -> list[Part]:
    def named(label: Any) -> str:
        return "the rest" if label is None else shown(label)

    count = "nearer neighbours weigh more"
    if ballot["shares"] is not None:
        shares = zip(ballot["classes"], ballot["shares"], percents(ballot["shares"]), strict=True)
        count = ", ".join(f"{named(label)} {text}" for label, share, text in shares if share)
    rows = [row | {"label": named(row["label"])} for row in neighbors if row["member"] == ballot["member"]]
    parts = [Lead(f"Vote {ballot['member']}: {count}"), *_neighbors(rows, view)]
    return parts + (own_vector(ballot, view) if ballot.get("vector") else [])


def _neighbors(rows: list[Record], view: View, others: Record | None = None) -> list[Part]:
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
    columns = [Column(heading, names), *label_column(rows), *numbers]
    sizes = weights if voted else [row["distance"] for row in rows]
    if None in sizes:
        return [table(columns), *contents(rows, view)]
    # A bar stands beside the number that it draws, which is the last.
    sizes = parts if others is not None else sizes
    return [table(columns, Chart([(0, size) for size in sizes])), *contents(rows, view)]
