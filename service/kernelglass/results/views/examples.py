"""Training examples: their names, labels, features and vectors."""

from typing import Any

from kernelglass.drawing.sections import Column, Lead, Part, table
from kernelglass.results.views.view import Record, View, number, shown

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


def contents(examples: list[Record], view: View) -> list[Part]:
    return _features(examples, view) + _metadata(examples, view) + _example_vectors(examples, view)


def _beside_names(heading: str, names: list[str], columns: dict[str, list[str]], view: View) -> list[Part]:
    widest = max(view.width - min(max(map(len, [heading, *names])), Column.widest) - 4, 20)
    others = [Column(name, cells, widest=widest) for name, cells in columns.items()]
    return [table([Column(heading, names), *others])] if others else []


def _metadata(examples: list[Record], view: View) -> list[Part]:
    kept = [example.get("metadata", {}) for example in examples]
    names = dict.fromkeys(name for row in kept for name in row)
    columns = {name: [shown(row.get(name)) for row in kept] for name in names}
    return _beside_names("metadata", example_names(examples), columns, view)


def _features(examples: list[Record], view: View) -> list[Part]:
    if not any(example.get("features") or example.get("heaviest_terms") for example in examples):
        return []
    names = example_names(examples)
    columns = {name: [_value(example, name) for example in examples] for name in view.features}
    if view.own:
        names = ["this row", *names]
        columns = {name: [_brief(view.own.get(name, "")), *cells] for name, cells in columns.items()}
    notes = [view.left_out] if view.left_out else []
    if any(name in example.get("maybe_imputed", ()) for example in examples for name in view.features):
        notes.append("A value with ? after it may have been missing, and filled in, or clipped.")
    return _beside_names("features", names, columns, view) + [" ".join(notes)] * bool(notes)


def _value(example: Record, name: str) -> str:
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


def _example_vectors(examples: list[Record], view: View) -> list[Part]:
    if not any(example.get("vector") for example in examples):
        return []
    starts = [_start_of(example["vector"]) for example in examples]
    return _beside_names("vectors", example_names(examples), {"in model space": starts}, view)


def own_vector(entry: Record, view: View) -> list[Part]:
    return [Lead(f"This row in model space: {_start_of(entry['vector'])}")]


def _entry(value: float | None) -> str:
    return "?" if value is None else f"{value:.4g}"


def _start_of(vector: Any) -> str:
    if isinstance(vector, dict):
        pairs = zip(vector["indices"], vector["values"], strict=True)
        entries = [f"{index}:{_entry(value)}" for index, value in pairs]
    else:
        entries = list(map(_entry, vector))
    return " ".join(entries[:_MOST_ENTRIES] + ["..."] * (len(entries) > _MOST_ENTRIES))
