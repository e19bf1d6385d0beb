"""A kNN model's neighbours in a terminal."""

from typing import Any

from kernelglass.cli.render.examples import contents, example_names, label_column, number_columns, own_vector
from kernelglass.cli.render.layout import Column, Record, View, paragraph, shown, table
from kernelglass.explain.rounding import adding_up, percents


def working(record: Record, view: View) -> list[str]:
    if "ballots" not in record:
        return _neighbors(record["neighbors"], view)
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


def _neighbors(rows: list[Record], view: View) -> list[str]:
    if not rows:
        return []
    voted = any(row["label"] is not None for row in rows)  # in a search, none has a label
    columns = [
        Column("neighbour", example_names(rows)),
        *label_column(rows),
        *number_columns(rows, "distance"),
    ]
    if voted and rows[0]["weight"] is not None:
        columns.append(Column("weight", adding_up([row["weight"] for row in rows], 1.0, 4, "")[:-1], right=True))
    return table(columns) + contents(rows, view)
