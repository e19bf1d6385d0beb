"""How many bytes a reply takes as JSON: estimated before it is built, and measured before it is written out."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import orjson

from kernelglass.explain import reply_values
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.options import ExplainOptions
from kernelglass.inputs.strings import Strings
from kernelglass.inputs.training import metadata_names
from kernelglass.model import Model
from kernelglass.results.replies import ONE_FOR_EACH_ROW

BYTES_A_NUMBER = 25  # at most, with its comma
_ENTRIES_AT_ONCE = 16


class Texts(NamedTuple):
    """The training texts in a reply, in bytes."""

    most_each: int = 0  # for one instance
    distinct: int = 0  # about how much is unpacked for all instances, which share what they have in common


NO_TEXTS = Texts()


def texts_shown(model: Model, options: ExplainOptions, rows: int) -> Texts:
    if model.training is None:
        return NO_TEXTS
    found = [NO_TEXTS]
    # The length of a string, tree or graph is among the reply's values.
    if model.takes_text and model.input.has_columns and options.wants("features"):
        shown = _examples_shown(model, options) * sum(feature.is_text for feature in model.features)
        found.append(_sizes_of(model.training.texts, shown, rows))
    if model.training.metadata is not None:
        found.append(metadata_shown(model, _examples_shown(model, options), rows))
    return _together(found)


def metadata_shown(model: Model, examples_each: int, rows: int) -> Texts:
    if not examples_each or model.training is None or model.training.metadata is None:
        return NO_TEXTS
    return _together([_sizes_of(column.values, examples_each, rows) for column in model.training.metadata.columns])


def _together(found: list[Texts]) -> Texts:
    return Texts(sum(each.most_each for each in found), sum(each.distinct for each in found))


def _examples_shown(model: Model, options: ExplainOptions) -> int:
    """For one instance, as counted by what their features add to its explanation."""
    family, others = FAMILIES[model.kind], [name for name in options.include if name != "features"]
    whole = reply_values(family, model, replace(options, include=[*others, "features"]))
    return (whole - reply_values(family, model, replace(options, include=others))) // len(model.features)


def _sizes_of(texts: Strings, shown: int, rows: int) -> Texts:
    longest = int(np.diff(texts.edges).max(initial=0)) * 9 // 8  # with room for escapes
    return Texts(shown * longest, min(rows * shown, len(texts)) * texts.utf8.size // max(len(texts), 1))


def bytes_a_value(model: Model) -> int:
    """With its name, on the generous side."""
    longest_kept = max(map(len, metadata_names(model.training)), default=0)
    return BYTES_A_NUMBER + len(json.dumps(model.feature_names)) // len(model.features) + longest_kept


def measure(reply: dict[str, Any], limit: int) -> tuple[int, int | None]:
    """Its size, and if that is past the limit, how many of its first rows are within. Counting stops there."""
    columns = [reply[name] for name in ONE_FOR_EACH_ROW if reply.get(name) is not None]
    size = _size({name: value for name, value in reply.items() if name not in ONE_FOR_EACH_ROW})
    size += sum(len(name) + 6 for name in ONE_FOR_EACH_ROW if name in reply)
    for fitting, row in enumerate(zip(*columns, strict=True)):
        for piece in _sizes(row) if "explanations" in reply else _answer_sizes(row):
            size += piece
            if size > limit:
                return size, fitting
    return size, None


def _answer_sizes(answers: tuple[Any, ...]) -> Iterator[int]:
    """A search's metadata in pieces, since its neighbours may share a long text."""
    yield _size([0 if _holds_entries(each) else each for each in answers]) - 1
    for entries in filter(_holds_entries, answers):
        yield from _sizes(entries)


def _sizes(entries: Iterable[dict[str, Any]]) -> Iterator[int]:
    """In pieces, since one explanation may repeat a long text many times. Each entry counts with its comma."""
    for entry in entries:
        nested = {name: value for name, value in entry.items() if _holds_entries(value)}
        yield _size(entry | dict.fromkeys(nested, 0)) + 1
        for value in nested.values():
            if isinstance(value, dict):
                yield from _sizes([value])
                yield -2  # the 0 that stood for it, and the comma
            elif any(map(_holds_entries, value[0].values())):
                yield from _sizes(value)
            else:
                for start in range(0, len(value), _ENTRIES_AT_ONCE):
                    yield _size(value[start : start + _ENTRIES_AT_ONCE]) - 1


def _holds_entries(value: Any) -> bool:
    if isinstance(value, dict):
        return isinstance(value.get("examples"), list)
    return isinstance(value, list) and bool(value) and all(isinstance(each, dict) for each in value[:_ENTRIES_AT_ONCE])


def _size(content: Any) -> int:
    try:
        return len(orjson.dumps(content))
    except orjson.JSONEncodeError:  # A file name that is not UTF-8, or an integer past 64 bits.
        return len(json.dumps(content))
