"""One row's explanation as text. The parts that all kinds of model share are here, and each kind adds its working."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches

from kernelglass.cli.render import ledger, neighbors, questions, sums
from kernelglass.cli.render.examples import number_columns, own_vector
from kernelglass.cli.render.layout import Column, Record, View, paragraph, shown, table
from kernelglass.core.discovery import family_module
from kernelglass.errors import InvalidInputError
from kernelglass.explain.rounding import percents
from kernelglass.inputs.notes import quoted
from kernelglass.model import Model

_MOST_FEATURES = 12
_MOST_CLASSES = 8
_NUMBERED_ROW = re.compile(r" +row \d")  # a table's line about an example without an id

Section = Callable[[Record, View], list[str]]
# By the field that they show. A family with other fields, or more to show, has `working` in its `terminal` module.
_SHARED_WORKINGS: dict[str, Section] = {
    "decisions": ledger.working,
    "neighbors": neighbors.working,
    "sums": sums.working,
}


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


def describe_row(record: Record, own: Record, view: View) -> str:
    answer = shown(record["prediction"]) if "prediction" in record else "no answer"
    name = f" ({record['id']})" if record.get("id") else ""
    place = f"Stored row {record['like']}" if "like" in record else f"Line {record['line']}{name}"
    title = paragraph(f"{place}: {answer}", view.width, indent="")
    view = replace(view, own=own)
    parts = (line for key, draw in _SECTIONS.items() if record.get(key) for line in draw(record, view))
    return "\n".join([*title, *parts, "", ""])


def _errors(record: Record, view: View) -> list[str]:
    return [line for error in record["errors"] for line in _remark("Error", error, view)]


def _warnings(record: Record, view: View) -> list[str]:
    return [line for warning in record["warnings"] for line in _remark("Warning", warning, view)]


def _remark(kind: str, remark: Record, view: View) -> list[str]:
    column = f" in {quoted(remark['feature'])}" if remark.get("feature") else ""
    return paragraph(f"{kind}{column}: {remark['message']}", view.width)


def _summary(record: Record, view: View) -> list[str]:
    return paragraph(record["summary"], view.width)


def _probabilities(record: Record, view: View) -> list[str]:
    texts = percents(record["probabilities"])
    return paragraph(f"Probabilities: {_by_class(record, 'probabilities', texts)}", view.width)


def _votes(record: Record, view: View) -> list[str]:
    return (
        paragraph(f"Votes: {_by_class(record, 'votes', record['votes'])}", view.width)
        if len(record["votes"]) > 2
        else []
    )


def _by_class(record: Record, key: str, texts: Sequence[object]) -> str:
    ranked = sorted(zip(record["classes"], record[key], texts, strict=True), key=lambda pair: -pair[1])
    more = f" and {len(ranked) - _MOST_CLASSES} more" if len(ranked) > _MOST_CLASSES else ""
    return ", ".join(f"{shown(label)} {text}" for label, _, text in ranked[:_MOST_CLASSES]) + more


def _working(record: Record, view: View) -> list[str]:
    own = family_module(record["kind"], "terminal")
    workings = [own.working] if own else [draw for key, draw in _SHARED_WORKINGS.items() if key in record]
    if not workings:
        return paragraph("The working of this kind of model is in the output of --json.", view.width)
    lines = [line for draw in workings for line in draw(record, view)]
    if any(_NUMBERED_ROW.match(line) for line in lines):
        lines += ["", *paragraph("Training rows count from 0.", view.width)]
    return lines


def _step_back(record: Record, view: View) -> list[str]:
    stages = [{"name": "the working, in transformed units", "value": record["step_back"]["value"]}]
    stages += record["step_back"]["steps"]
    return table([Column("step back", [stage["name"] for stage in stages]), *number_columns(stages, "value")])


# In order, by the field that a record must have for the section to be shown.
_SECTIONS: dict[str, Section] = {
    "errors": _errors,
    "summary": _summary,
    "probabilities": _probabilities,
    "votes": _votes,
    "warnings": _warnings,
    "kind": _working,
    "step_back": _step_back,
    "attributions": questions.attributions,
    "counterfactual": questions.counterfactual,
    "robustness": questions.robustness,
    "novelty": questions.novelty,
    "vector": own_vector,
}
