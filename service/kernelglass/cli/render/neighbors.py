"""A kNN model's neighbours in a terminal."""

from kernelglass.cli.render.examples import contents, example_names, label_column, number_columns
from kernelglass.cli.render.layout import Column, Record, View, table


def working(record: Record, view: View) -> list[str]:
    if not (rows := record["neighbors"]):
        return []
    columns = [
        Column("neighbour", example_names(rows)),
        *label_column(rows),
        *number_columns(rows, "distance", "weight"),
    ]
    return table(columns) + contents(rows, view)
