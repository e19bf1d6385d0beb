"""Replies to parts of a request, as one."""

from typing import Any

from kernelglass.inputs.notes import Notes
from kernelglass.results.replies import ONE_FOR_EACH_ROW

Reply = dict[str, Any]


def merged(parts: list[tuple[list[int], Reply]], count: int) -> Reply:
    """Each part has the request's rows that it answers."""
    whole, notes = dict(parts[0][1]), Notes()
    # Records that were made under different settings may not all show the same fields.
    whole |= {name: None for name in ONE_FOR_EACH_ROW if name in whole}
    shared = [name for name in ONE_FOR_EACH_ROW if all(reply.get(name) is not None for _, reply in parts)]
    columns: dict[str, list[Any]] = {name: [None] * count for name in shared}
    for rows, reply in parts:
        for name, column in columns.items():
            for row, value in zip(rows, reply[name], strict=True):
                column[row] = value
        for warning in reply["warnings"]:
            warned = [rows[row] for row in warning["rows"]]
            notes.add_reason(warning["code"], warning.get("feature"), warned, warning["message"])
    return whole | columns | {"warnings": notes.as_reply()}
