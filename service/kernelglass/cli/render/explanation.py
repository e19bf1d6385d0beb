"""One row's explanation as text. Each part of a record has a function, listed in `_PARTS` or `_DECISION_PARTS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from kernelglass.cli.render import questions
from kernelglass.cli.render.layout import Column, number, paragraph, shown, table, tables
from kernelglass.errors import InvalidInputError
from kernelglass.features.notes import quoted
from kernelglass.model import Model

_MOST_FEATURES = 12
_MOST_CLASSES = 8
_MOST_ENTRIES = 8  # of a vector

Entry = dict[str, Any]


@dataclass(frozen=True)
class View:
    features: Sequence[str]
    left_out: int  # features dropped for want of room
    width: int
    own: Entry = field(default_factory=dict)  # the explained row's values


Part = Callable[[Entry, View], list[str]]


def features_to_show(model: Model, lists: Sequence[str]) -> tuple[list[str], int]:
    known = [feature.name for feature in model.features if feature.type != "unused"]
    if not lists:
        return known[:_MOST_FEATURES], len(known[_MOST_FEATURES:])
    names = [name for text in lists for name in ([text] if text in known else map(str.strip, text.split(",")))]
    if names == ["all"] and "all" not in known:
        return known, 0
    for name in names:
        if name not in known:
            hint = "".join(f" Did you mean {quoted(close)}?" for close in get_close_matches(name, known, 1))
            raise InvalidInputError(f"--show: the model has no feature {quoted(name)}.{hint}")
    return names, 0


def describe_row(record: Entry, own: Entry, view: View) -> str:
    answer = shown(record["prediction"]) if "prediction" in record else "no answer"
    title = paragraph(f"Line {record['line']}: {answer}", view.width, indent="")
    return "\n".join([*title, *_parts(_PARTS, record, replace(view, own=own)), "", ""])


def _parts(parts: dict[str, Part], entry: Entry, view: View) -> list[str]:
    return [line for key, part in parts.items() if entry.get(key) for line in part(entry, view)]


def _errors(record: Entry, view: View) -> list[str]:
    return [line for error in record["errors"] for line in _remark("Error", error, view)]


def _warnings(record: Entry, view: View) -> list[str]:
    return [line for warning in record["warnings"] for line in _remark("Warning", warning, view)]


def _remark(kind: str, remark: Entry, view: View) -> list[str]:
    column = f" in {quoted(remark['feature'])}" if remark.get("feature") else ""
    return paragraph(f"{kind}{column}: {remark['message']}", view.width)


def _summary(record: Entry, view: View) -> list[str]:
    return paragraph(record["summary"], view.width)


def _probabilities(record: Entry, view: View) -> list[str]:
    return paragraph(f"Probabilities: {_by_class(record, 'probabilities', '.1%')}", view.width)


def _votes(record: Entry, view: View) -> list[str]:
    return paragraph(f"Votes: {_by_class(record, 'votes', 'd')}", view.width) if len(record["votes"]) > 2 else []


def _by_class(record: Entry, key: str, form: str) -> str:
    ranked = sorted(zip(record["classes"], record[key], strict=True), key=lambda pair: -pair[1])
    more = f" and {len(ranked) - _MOST_CLASSES} more" if len(ranked) > _MOST_CLASSES else ""
    return ", ".join(f"{shown(label)} {value:{form}}" for label, value in ranked[:_MOST_CLASSES]) + more


def _decisions(record: Entry, view: View) -> list[str]:
    return [
        line
        for decision in record["decisions"]
        for line in ("", *paragraph(_contest(decision), view.width), *_parts(_DECISION_PARTS, decision, view))
    ]


def _contest(decision: Entry) -> str:
    member = f"SVM {decision['member']}: " if "member" in decision else ""
    listed = f"The listed terms carry {decision['coverage']:.0%} of the weight."
    if decision["positive"] is None and decision["negative"] is None:
        return member + listed
    positive, negative, winner = (
        "the rest" if decision[side] is None else shown(decision[side]) for side in ("positive", "negative", "winner")
    )
    return f"{member}{positive} (+) against {negative} (-): {winner} wins. {listed}"


def _ledger(decision: Entry, view: View) -> list[str]:
    terms, rest = decision["terms"], decision["rest"]
    sums = [(f"{side['count']:,} more {name}", side["sum"]) for name, side in rest.items() if side["count"]]
    sums += [("intercept", decision["intercept"]), ("= value", decision["value"])]
    amounts = [term["term"] for term in terms] + [amount for _, amount in sums]
    return table(
        [
            Column("example", _names(terms) + [name for name, _ in sums]),
            *_labels(terms),
            Column("alpha*y", [number(term["alpha"] * term["y"], "+") for term in terms], right=True),
            *_numbers(terms, "kernel"),
            Column("term", [number(amount, "+") for amount in amounts], right=True),
            *_slacks(terms),
        ]
    )


def _slacks(terms: list[Entry]) -> list[Column]:
    # Further digits would show only the solver's tolerance.
    slacks = [f"{term['slack']:.2f}" for term in terms if term["slack"] is not None]
    return [Column("slack", slacks, right=True)] if slacks else []


def _terms(decision: Entry, view: View) -> list[str]:
    return _contents(decision["terms"], view)


def _neighbors(record: Entry, view: View) -> list[str]:
    rows = record["neighbors"]
    columns = [Column("neighbour", _names(rows)), *_labels(rows), *_numbers(rows, "distance", "weight")]
    return table(columns) + _contents(rows, view)


def _names(examples: list[Entry]) -> list[str]:
    return [_name(example, position) for position, example in enumerate(examples, 1)]


def _name(example: Entry, position: int) -> str:
    if example["id"] is not None:
        return str(example["id"])
    return f"#{position}" if example["training_row"] is None else f"row {example['training_row']}"


def _labels(examples: list[Entry]) -> list[Column]:
    labels = [example["label"] for example in examples]
    return [Column("label", list(map(shown, labels)), widest=24)] if set(labels) - {None} else []


def _numbers(examples: list[Entry], *keys: str) -> list[Column]:
    known = [key for key in keys if any(example[key] is not None for example in examples)]
    return [Column(key, [number(example[key]) for example in examples], right=True) for key in known]


def _contents(examples: list[Entry], view: View) -> list[str]:
    return _features(examples, view) + _example_vectors(examples, view)


def _features(examples: list[Entry], view: View) -> list[str]:
    if not any(example.get("features") or example.get("heaviest_terms") for example in examples):
        return []
    key = Column("features", ["this row", *_names(examples)])
    widest = max(view.width - key.width - 4, 20)
    columns = [
        Column(name, [shown(view.own[name]), *(_value(example, name) for example in examples)], widest=widest)
        for name in view.features
    ]
    notes = [f"{view.left_out:,} more features are not shown. Choose with --show."] if view.left_out else []
    if any(name in example.get("maybe_imputed", ()) for example in examples for name in view.features):
        notes.append("A value with ? after it may have been missing, and filled in.")
    return tables(key, columns, view.width) + paragraph(" ".join(notes), view.width)


def _value(example: Entry, name: str) -> str:
    if terms := example.get("heaviest_terms", {}).get(name):
        return f"terms: {', '.join(terms)}"
    if name in example.get("maybe_imputed", {}):
        return f"{shown(example['maybe_imputed'][name])}?"
    return shown((example.get("features") or {}).get(name))


def _example_vectors(examples: list[Entry], view: View) -> list[str]:
    if not any(example.get("vector") for example in examples):
        return []
    key = Column("vectors", _names(examples))
    starts = [_start_of(example["vector"]) for example in examples]
    return table([key, Column("in model space", starts, widest=max(view.width - key.width - 4, 20))])


def _vector(entry: Entry, view: View) -> list[str]:
    return ["", *paragraph(f"This row in model space: {_start_of(entry['vector'])}", view.width)]


def _start_of(vector: Any) -> str:
    if isinstance(vector, dict):
        entries = [f"{index}:{value:.4g}" for index, value in zip(vector["indices"], vector["values"], strict=True)]
    else:
        entries = [f"{value:.4g}" for value in vector]
    return " ".join(entries[:_MOST_ENTRIES] + ["..."] * (len(entries) > _MOST_ENTRIES))


_DECISION_PARTS: dict[str, Part] = {
    "rest": _ledger,
    "terms": _terms,
    "attributions": questions.attributions,
    "vector": _vector,
}
_PARTS: dict[str, Part] = {
    "errors": _errors,
    "summary": _summary,
    "probabilities": _probabilities,
    "votes": _votes,
    "warnings": _warnings,
    "decisions": _decisions,
    "neighbors": _neighbors,
    "attributions": questions.attributions,
    "counterfactual": questions.counterfactual,
    "robustness": questions.robustness,
    "novelty": questions.novelty,
    "vector": _vector,
}
