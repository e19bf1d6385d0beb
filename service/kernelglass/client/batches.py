"""Many rows as several requests to one version of a model, and their replies as one."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from kernelglass.errors import Fault, InvalidInputError, TooLargeError
from kernelglass.results.replies import ONE_FOR_EACH_ROW

Reply = dict[str, Any]

_MOST_BYTES = 8 * 2**20
_ROWS_THAT_FIT = re.compile(r"these options (\d+) fit")  # from a server that gives no `max_rows`
_encode = json.JSONEncoder(separators=(",", ":")).encode


def answer_in_batches(
    send: Callable[[bytes, int], Reply], options: dict[str, Any], columns: Mapping[str, Iterable[Any]], most_rows: int
) -> Reply:
    """`columns` are the fields that have a value for each row: the instances and their ids, or the records.

    `send` takes a batch's body and the position of its first row.
    """
    encoded = {name: [_encode(value) for value in column] for name, column in columns.items()}
    leading, rows = next(iter(encoded.items()))
    if not rows:
        raise InvalidInputError([Fault(None, leading, "there are none. Send at least one.")])
    for name, column in encoded.items():
        if len(column) != len(rows):
            message = f"there are {len(column)} for {len(rows)} {leading}. Send one for each."
            raise InvalidInputError([Fault(None, name, message)])
    whole: Reply = {}
    start, most_bytes = 0, _MOST_BYTES
    while start < len(rows):
        batch = _within(rows[start : start + most_rows], most_bytes)
        fields = [f'"{name}":[{",".join(column[start : start + len(batch)])}]' for name, column in encoded.items()]
        body = f"{_encode(options)[:-1]},{','.join(fields)}}}".encode()
        try:
            reply = send(body, start)
        except InvalidInputError as refusal:
            raise InvalidInputError([_moved(fault, start) for fault in refusal.errors]) from None
        except TooLargeError as refusal:
            fitting = int(told[1]) if (told := _ROWS_THAT_FIT.search(str(refusal))) else None
            fitting = fitting if refusal.max_rows is None else refusal.max_rows
            if fitting == 0:
                raise
            if len(batch) == 1:
                raise TooLargeError(f"row {start} is too large even alone. {refusal}") from None
            if fitting is None:  # The body's size, by the server's limit or a proxy's.
                most_bytes = sum(map(len, batch)) // 2
            else:
                most_rows = min(fitting, len(batch) - 1)
            continue
        if whole:
            _append(whole, reply, start)
        else:
            # A version published meanwhile must not answer the later rows.
            whole, options = reply, options | {"digest": reply["digest"]}
            if "records" not in columns:  # With records, a number would ask today's files.
                options["version"] = reply["version"]
        start += len(batch)
    return whole


def _within(rows: list[str], most_bytes: int) -> list[str]:
    """The first rows that fit, and at least one."""
    size = 0
    for count, row in enumerate(rows):
        size += len(row)
        if size > most_bytes:
            return rows[: max(count, 1)]
    return rows


def _moved(fault: Fault, start: int) -> Fault:
    return fault if fault.row is None else replace(fault, row=fault.row + start)


def _append(whole: Reply, reply: Reply, start: int) -> None:
    if "ids" in whole or "ids" in reply:  # Some records have none.
        whole["ids"] = whole.get("ids", [None] * start) + (reply.get("ids") or [None] * len(reply["records"]))
    if "records" in whole or "records" in reply:  # Recording may have been turned on or off meanwhile.
        count = len(reply.get("predictions") or reply["explanations"])
        whole["records"] = whole.get("records", [None] * start) + reply.get("records", [None] * count)
    for name in ONE_FOR_EACH_ROW:
        if whole.get(name) is not None and reply.get(name) is None:  # It has been redacted meanwhile.
            whole[name] = None
        elif whole.get(name) is not None:
            whole[name] += reply[name]
    earlier = {(warning["code"], warning.get("feature")): warning for warning in whole["warnings"]}
    for warning in reply["warnings"]:
        rows = [row + start for row in warning["rows"]]
        if (same := earlier.get((warning["code"], warning.get("feature")))) is None:
            whole["warnings"].append(warning | {"rows": rows})
            continue
        same["rows"] += rows
        # As in one reply: the first message stands for all rows, but every reason for a gap is kept.
        if warning["code"] == "unavailable" and warning["message"] not in same["message"]:
            same["message"] += " " + warning["message"].removeprefix(same["message"]).lstrip()
