"""Results as data frames. Each is indexed by the instances that its rows are about."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from kernelglass.core.decoding import untyped
from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError
from kernelglass.results.examples import Example

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

_ANSWERS = {  # a column, and its field in a reply of /predict
    "prediction": "predictions",
    "score": "scores",
    "probability": "probabilities",
    "std": "std",
    "neighbors": "neighbors",
    "distances": "distances",
    "record": "records",
}
_CONTEST = ("member", "positive", "negative")  # they tell one of an explanation's workings from another


def frame(result: Any, what: str, index: Any) -> "pd.DataFrame":
    """`index` is that of the data frame that was asked about, if it was one."""
    if what not in ("predictions", "reasons", "examples"):
        raise InvalidInputError(f'to_frame takes "predictions", "reasons" or "examples", not {quoted(what)}.')
    try:
        import pandas as pd
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError("to_frame needs pandas. Run `pip install pandas`, or use to_dict().") from error

    answers = answer_columns(result)
    if result.ids is not None:
        index = pd.Index(result.ids, name="id")
    elif index is None:
        index = pd.RangeIndex(len(answers["prediction"]), name="row")
    if what == "predictions":
        return pd.DataFrame(answers, index=index)
    lists = _reasons(result) if what == "reasons" else _examples(result)
    owners = [at for at, rows in enumerate(lists) for _ in rows]
    rows = [{"prediction": answers["prediction"][at], **row} for at, own in enumerate(lists) for row in own]
    empty = ["prediction", "rank", "feature", "value", "effect"]  # every instance's list may be empty
    return pd.DataFrame(rows, index=index.take(owners), columns=None if rows else empty)


def answer_columns(result: Any) -> dict[str, list[Any]]:
    """A field with a number for each class has a column for each."""
    found: Row = {name: getattr(result, field, None) for name, field in _ANSWERS.items()}
    if explanations := getattr(result, "explanations", None):
        own = {"prediction": "prediction", "probability": "probabilities", "std": "std", "summary": "summary"}
        found |= {name: [getattr(each, field) for each in explanations] for name, field in own.items()}
    columns: dict[str, list[Any]] = {}
    for name, cells in found.items():
        if cells is None or all(cell is None for cell in cells):
            continue
        if name in ("score", "probability") and isinstance(cells[0], list):
            classes = result.classes or (-1, 1)  # a novelty model's answers
            labels = classes if len(classes) == len(cells[0]) else range(len(cells[0]))
            columns |= {f"{name}_{label}": [row[at] for row in cells] for at, label in enumerate(labels)}
        else:
            columns[name] = cells
    return {"prediction": found["prediction"], **columns}


def _reasons(result: Any) -> list[list[Row]]:
    lists = [each.reasons for each in getattr(result, "explanations", ())]
    if all(reasons is None for reasons in lists):
        gaps = [warning.message for warning in result.warnings if warning.code == "unavailable"]
        advice = 'This result has no reasons. Ask for them with explain(..., include=["reasons"]).'
        raise InvalidInputError(" ".join([advice, *gaps]))
    return [
        [{"rank": rank, "feature": None, "value": None, **untyped(each)} for rank, each in enumerate(reasons or (), 1)]
        for reasons in lists
    ]


def _examples(result: Any) -> list[list[Row]]:
    if getattr(result, "neighbors", None):
        lists = [[{"example": name} for name in names] for names in result.neighbors]
        for name, column in (("distance", result.distances), ("metadata", result.metadata)):
            for rows, cells in zip(lists, column or (), strict=False):
                for row, cell in zip(rows, cells, strict=True):
                    row |= _spread({name: cell})
        return lists
    lists = [list(_within(each, {})) for each in getattr(result, "explanations", ())]
    if not any(lists):
        raise InvalidInputError(
            "This result lists no training examples. explain() gives them where the model's answer rests on some, "
            "and the key has the right to see them."
        )
    return lists


def _within(part: Any, contest: Row) -> Iterator[Row]:
    """The examples anywhere in an explanation, so that no family needs code of its own."""
    if isinstance(part, Example):
        own = untyped(part)
        yield {**contest, "example": own.pop("id"), **_spread(own)}
    elif isinstance(part, list) and part and is_dataclass(part[0]):
        for each in part:
            yield from _within(each, contest)
    elif is_dataclass(part):
        own = {field.name: getattr(part, field.name) for field in fields(part)}
        contest = contest | {name: own[name] for name in _CONTEST if own.get(name) is not None}
        for each in own.values():
            yield from _within(each, contest)


def _spread(example: Row) -> Row:
    """With a column for each feature and kept column. The prefix keeps one named "label" from hiding the label."""
    row: Row = {}
    for name, value in example.items():
        if name in ("features", "metadata"):
            row |= {f"{name}.{key}": each for key, each in (value or {}).items()}
        else:
            row[name] = value
    return row
