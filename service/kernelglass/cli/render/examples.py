"""Training examples in a terminal: their names, labels, features and vectors."""

from typing import Any

from kernelglass.cli.render.layout import Column, Record, View, number, paragraph, shown, table, tables

_MOST_ENTRIES = 8  # of a vector


def example_names(examples: list[Record]) -> list[str]:
    return [_name(example, position) for position, example in enumerate(examples, 1)]


def _name(example: Record, position: int) -> str:
    if example["id"] is not None:
        return str(example["id"])
    return f"#{position}" if example["training_row"] is None else f"row {example['training_row']}"


def label_column(examples: list[Record]) -> list[Column]:
    columns = {key: [example.get(key) for example in examples] for key in ("label", "target")}
    return [Column(key, list(map(shown, cells)), widest=24) for key, cells in columns.items() if set(cells) - {None}]


def number_columns(examples: list[Record], *keys: str) -> list[Column]:
    known = [key for key in keys if any(example[key] is not None for example in examples)]
    return [Column(key, [number(example[key]) for example in examples], right=True) for key in known]


def contents(examples: list[Record], view: View) -> list[str]:
    return _features(examples, view) + _metadata(examples, view) + _example_vectors(examples, view)


def _metadata(examples: list[Record], view: View) -> list[str]:
    kept = [example.get("metadata", {}) for example in examples]
    key = Column("metadata", example_names(examples))
    widest = max(view.width - key.width - 4, 20)
    names = dict.fromkeys(name for row in kept for name in row)
    columns = [Column(name, [shown(row.get(name)) for row in kept], widest=widest) for name in names]
    return tables(key, columns, view.width)


def _features(examples: list[Record], view: View) -> list[str]:
    if not any(example.get("features") or example.get("heaviest_terms") for example in examples):
        return []
    key = Column("features", ["this row", *example_names(examples)])
    widest = max(view.width - key.width - 4, 20)
    columns = [
        Column(name, [_brief(view.own[name]), *(_value(example, name, view) for example in examples)], widest=widest)
        for name in view.features
    ]
    notes = [f"{view.left_out:,} more features are not shown. Choose with --show."] if view.left_out else []
    if any(name in example.get("maybe_imputed", ()) for example in examples for name in view.features):
        notes.append("A value with ? after it may have been missing, and filled in, or clipped.")
    return tables(key, columns, view.width) + paragraph(" ".join(notes), view.width)


def _value(example: Record, name: str, view: View) -> str:
    if terms := example.get("heaviest_terms", {}).get(name):
        return f"terms: {', '.join(terms)}"
    if name in example.get("maybe_imputed", {}):
        return f"{shown(example['maybe_imputed'][name])}?"
    return _brief((example.get("features") or {}).get(name))


def _brief(value: Any) -> str:
    """A node-link graph goes by its SMILES or its size."""
    if not isinstance(value, dict):
        return shown(value)
    about, edges = value.get("graph"), value.get("edges") or value.get("links") or ()
    smiles = about.get("smiles") if isinstance(about, dict) else None
    return shown(smiles or f"{len(value['nodes']):,} nodes, {len(edges):,} edges")


def _example_vectors(examples: list[Record], view: View) -> list[str]:
    if not any(example.get("vector") for example in examples):
        return []
    key = Column("vectors", example_names(examples))
    starts = [_start_of(example["vector"]) for example in examples]
    return table([key, Column("in model space", starts, widest=max(view.width - key.width - 4, 20))])


def own_vector(entry: Record, view: View) -> list[str]:
    return ["", *paragraph(f"This row in model space: {_start_of(entry['vector'])}", view.width)]


def _entry(value: float | None) -> str:
    return "?" if value is None else f"{value:.4g}"


def _start_of(vector: Any) -> str:
    if isinstance(vector, dict):
        pairs = zip(vector["indices"], vector["values"], strict=True)
        entries = [f"{index}:{_entry(value)}" for index, value in pairs]
    else:
        entries = list(map(_entry, vector))
    return " ".join(entries[:_MOST_ENTRIES] + ["..."] * (len(entries) > _MOST_ENTRIES))
