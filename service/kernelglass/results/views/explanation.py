"""One row's explanation as sentences and tables. What all kinds share is here, and each kind adds its working."""

import re
from collections.abc import Callable, Sequence

from kernelglass.core.discovery import family_module
from kernelglass.core.quoting import listed, quoted
from kernelglass.core.rounding import percents
from kernelglass.drawing.sections import Column, Grid, Lead, Part, table
from kernelglass.results.views import ledger, neighbors, questions, sums
from kernelglass.results.views.examples import number_columns, own_vector
from kernelglass.results.views.view import Record, View, shown

_MOST_CLASSES = 8
_NUMBERED_ROW = re.compile(r"row \d+")  # the name of an example without an id

Topic = Callable[[Record, View], list[Part]]
# By the field that they show. A family with other fields, or more to show, has `working` in its `view` module.
_SHARED_WORKINGS: dict[str, Topic] = {
    "decisions": ledger.working,
    "neighbors": neighbors.working,
    "sums": sums.working,
}


def parts_of(record: Record, view: View) -> list[Part]:
    """`record` is an explanation, with its reply's `kind` and `classes`, and its own warnings or errors."""
    return [part for key, draw in _TOPICS.items() if record.get(key) for part in draw(record, view)]


def _errors(record: Record, view: View) -> list[Part]:
    return [remark("Error", error) for error in record["errors"]]


def _warnings(record: Record, view: View) -> list[Part]:
    return [remark("Warning", warning) for warning in record["warnings"]]


def remark(kind: str, said: Record) -> str:
    column = f" in {quoted(said['feature'])}" if said.get("feature") else ""
    rows = f", for row{'s' * (len(said['rows']) > 1)} {listed(said['rows'], 5)}" if said.get("rows") else ""
    return f"{kind}{column}{rows}: {said['message']}"


def _summary(record: Record, view: View) -> list[Part]:
    return [record["summary"]]


def _probabilities(record: Record, view: View) -> list[Part]:
    texts = percents(record["probabilities"])
    return [f"Probabilities: {_by_class(record, 'probabilities', texts)}"]


def _votes(record: Record, view: View) -> list[Part]:
    return [f"Votes: {_by_class(record, 'votes', record['votes'])}"] if len(record["votes"]) > 2 else []


def _by_class(record: Record, key: str, texts: Sequence[object]) -> str:
    classes = record.get("classes") or ("outlier", "inlier")  # a novelty model has none
    ranked = sorted(zip(classes, record[key], texts, strict=True), key=lambda pair: -pair[1])
    more = f" and {len(ranked) - _MOST_CLASSES} more" if len(ranked) > _MOST_CLASSES else ""
    return ", ".join(f"{shown(label)} {text}" for label, _, text in ranked[:_MOST_CLASSES]) + more


def _working(record: Record, view: View) -> list[Part]:
    own = family_module(record["kind"], "view")
    workings = [own.working] if own else [draw for key, draw in _SHARED_WORKINGS.items() if key in record]
    if not workings:
        return ["The working of this kind of model is in the output of --json, or of to_dict()."]
    parts = [part for draw in workings for part in draw(record, view)]
    if any(_NUMBERED_ROW.fullmatch(row[0]) for part in parts if isinstance(part, Grid) for row in part.rows):
        parts.append(Lead("Training rows count from 0."))
    return parts


def _step_back(record: Record, view: View) -> list[Part]:
    stages = [{"name": "the working, in transformed units", "value": record["step_back"]["value"]}]
    stages += record["step_back"]["steps"]
    return [table([Column("step back", [stage["name"] for stage in stages]), *number_columns(stages, "value")])]


# In order, by the field that a record must have for the topic to be shown.
_TOPICS: dict[str, Topic] = {
    "errors": _errors,
    "summary": _summary,
    "probabilities": _probabilities,
    "votes": _votes,
    "warnings": _warnings,
    "reasons": questions.reasons,
    "kind": _working,
    "step_back": _step_back,
    "attributions": questions.attributions,
    "counterfactual": questions.counterfactual,
    "robustness": questions.robustness,
    "novelty": questions.novelty,
    "vector": own_vector,
}
