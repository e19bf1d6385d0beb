"""One row's explanation in a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

from kernelglass.cli.render.layout import lines_of, paragraph
from kernelglass.core.quoting import quoted
from kernelglass.errors import InvalidInputError
from kernelglass.model import Model
from kernelglass.results.views.explanation import parts_of
from kernelglass.results.views.view import MOST_FEATURES, Record, View, shown


def features_to_show(model: Model, lists: Sequence[str]) -> tuple[list[str], str]:
    """Their names, and a sentence about those that are left out."""
    known = [feature.name for feature in model.features if feature.type != "unused"]
    if not lists:
        more = len(known[MOST_FEATURES:])
        return known[:MOST_FEATURES], f"{more:,} more features are not shown. Choose with --show." if more else ""
    names = [name for text in lists for name in ([text] if text in known else map(str.strip, text.split(",")))]
    if names == ["all"] and "all" not in known:
        return known, ""
    for name in names:
        if name not in known:
            hint = "".join(f" Did you mean {quoted(close)}?" for close in get_close_matches(name, known, 1))
            raise InvalidInputError(f"--show: the model has no feature {quoted(name)}.{hint}")
    return names, ""


def describe_row(record: Record, own: Record, view: View) -> str:
    answer = shown(record["prediction"]) if "prediction" in record else "no answer"
    name = f" ({record['id']})" if record.get("id") else ""
    place = f"Stored row {record['like']}" if "like" in record else f"Line {record['line']}{name}"
    title = paragraph(f"{place}: {answer}", view.width, indent="")
    parts = parts_of(record, replace(view, own=own))
    return "\n".join([*title, *(line for part in parts for line in lines_of(part, view.width)), "", ""])
