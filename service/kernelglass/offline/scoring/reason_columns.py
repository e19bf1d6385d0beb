"""Each row's leading reasons, as cells of a scored file."""

from typing import Any

from kernelglass.explain.options import ExplainOptions
from kernelglass.service.inference import Reply

OPTIONS = ExplainOptions(include=("reasons",), top=0, rivals=1)


def with_reasons(predicted: Reply, explained: Reply, by_size: bool) -> Reply:
    """Only what speaks for a label is a reason for it. A regression's go `by_size`, whichever way they point."""
    found = [each["reasons"] for each in explained["explanations"]]
    lacking = [
        warning | {"rows": rows}
        for warning in explained["warnings"]
        if warning["code"] == "unavailable" and (rows := [row for row in warning["rows"] if found[row] is None])
    ]
    doubts = [warning for warning in explained["warnings"] if warning["code"] == "zero_baseline"]
    leading = [_leading(reasons or [], by_size) for reasons in found]
    return predicted | {"reasons": leading, "warnings": predicted["warnings"] + lacking + doubts}


def _leading(reasons: list[dict[str, Any]], by_size: bool) -> list[dict[str, Any]]:
    counting = [each for each in reasons if each["effect"] > 0 or (by_size and each["effect"])]
    return [_cells(each) for each in sorted(counting, key=lambda each: -abs(each["effect"]))]


def _cells(reason: dict[str, Any]) -> dict[str, Any]:
    value = reason.get("value", reason.get("word", reason.get("pattern")))
    return {
        "name": reason.get("column", reason["feature"]),
        "value": f"absent: {value}" if "absent" in reason else value,
        "effect": reason["effect"],
    }
