"""Results and cards as HTML for a notebook."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from kernelglass.core.decoding import untyped
from kernelglass.core.quoting import listed
from kernelglass.drawing.page import fragment
from kernelglass.drawing.sections import Column, Part, Section, table
from kernelglass.results.frames import answer_columns
from kernelglass.results.showing import SHOWN_IN_FULL
from kernelglass.results.views.explanation import parts_of, remark
from kernelglass.results.views.view import MOST_FEATURES, Record, View, shown

_MOST_ROWS = 10
_MOST_COLUMNS = 12
_MOST_PARTS = 40
_MOST_WARNINGS = 8
_WIDTH = 120
_ON_A_CARD = ("kernel", "metric", "k", "radius", "weights", "link", "depth", "calibration", "threshold", "counts")


def reply_html(result: Any) -> str:
    explanations = getattr(result, "explanations", [])
    answers = answer_columns(result)
    count = len(answers["prediction"])
    names = _names(result)
    top = Section(f"{result.model}, version {result.version}", _warnings(result.warnings))
    if count > len(explanations[:SHOWN_IN_FULL]):
        answers.pop("summary", None)
        top.parts.append(_answers(names, answers))
        if count > _MOST_ROWS or len(answers) > _MOST_COLUMNS:
            top.parts.append(f"This is the start of {count:,} predictions. to_frame() has them all.")
    if len(explanations) > SHOWN_IN_FULL:
        top.parts.append(f"The first {SHOWN_IN_FULL} are explained below. For another, show explanations[n].")
    sections = [
        Section(f"{name}: {shown(each.prediction)}", _parts(each))
        for name, each in zip(names, explanations[:SHOWN_IN_FULL], strict=False)
    ]
    return fragment([top, *sections])


def explanation_html(explanation: Any) -> str:
    reply, row = explanation._among
    warnings = _warnings([each for each in untyped(reply.get("warnings", [])) if row in each["rows"]])
    return fragment([Section(f"Prediction: {shown(explanation.prediction)}", warnings + _parts(explanation))])


def _names(result: Any) -> list[str]:
    """Warnings go by position, so the position is always given."""
    own = result.ids if result.ids is not None else () if result._index is None else result._index
    names = [f"Row {at}" for at in range(_MOST_ROWS)]
    for at, name in enumerate(islice(own, _MOST_ROWS)):
        names[at] += "" if name is None or str(name) == str(at) else f" ({name})"
    return names


def _warnings(warnings: Sequence[Any]) -> list[Part]:
    parts: list[Part] = [remark("Warning", each) for each in untyped(warnings[:_MOST_WARNINGS])]
    more = len(warnings) - _MOST_WARNINGS
    return [*parts, f"Warning: there are {more:,} more in warnings."] if more > 0 else parts


def _answers(names: list[str], answers: dict[str, list[Any]]) -> Part:
    columns = [Column("", names[: len(answers["prediction"])])]
    for heading, cells in islice(answers.items(), _MOST_COLUMNS):
        texts = [_cell(cell, exact=heading in ("prediction", "neighbors")) for cell in cells[:_MOST_ROWS]]
        columns.append(Column(heading, texts, right=isinstance(cells[0], float)))
    return table(columns)


def _cell(value: Any, exact: bool) -> str:
    if isinstance(value, list):
        return ", ".join(_cell(each, exact) for each in value)
    return f"{value:.4g}" if isinstance(value, float) and not exact else shown(value)


def _parts(explanation: Any) -> list[Part]:
    record = {**explanation._among[0], **explanation.to_dict(), "warnings": []}
    features = list(dict.fromkeys(_features_in(record)))
    more = len(features[MOST_FEATURES:])
    left_out = f'{more:,} more features are in to_frame("examples").' if more else ""
    own = {each["feature"]: each["value"] for each in record.get("reasons") or () if "value" in each}
    parts = parts_of(record, View(features[:MOST_FEATURES], left_out, _WIDTH, (explanation._instance or {}) | own))
    return [*parts[:_MOST_PARTS], "The rest is in to_dict()."] if len(parts) > _MOST_PARTS else parts


def _features_in(part: Any) -> Iterator[str]:
    """The features that the examples have, wherever the family keeps those."""
    if isinstance(part, dict) and "training_row" in part:
        yield from part.get("features") or ()
        yield from part.get("heaviest_terms") or ()
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _features_in(each)


def card_html(card: Record) -> str:
    facts = {"kind": card["kind"], "task": card["task"], "classes": listed(card.get("classes") or (), 20)}
    facts |= {name: _settings(card[name]) for name in _ON_A_CARD if card.get(name) is not None}
    facts["digest"] = card["digest"]
    facts = {name: text for name, text in facts.items() if text}
    about = table([Column("about", list(facts)), Column("", list(facts.values()))])
    features = card["features"]
    inputs = [
        Column("feature", [each["name"] for each in features]),
        Column("type", [each["type"] + ", may be missing" * each["nullable"] for each in features]),
        Column("known values", list(map(_known_values, features))),
    ]
    description = [card["description"]] if card.get("description") else []
    return fragment([Section(f"{card['name']}, version {card['version']}", [*description, about, table(inputs)])])


def _settings(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_settings, value))})"
    if not isinstance(value, dict):
        return shown(value)
    return ", ".join(f"{key.replace('_', ' ')} {_settings(each)}".removeprefix("name ") for key, each in value.items())


def _known_values(feature: Record) -> str:
    if feature.get("range"):
        return " to ".join(map(shown, feature["range"]))
    return listed(feature.get("categories") or ())
