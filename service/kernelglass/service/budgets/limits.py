"""Holds a request to the limits on rows, work and the reply, and says how many rows would fit."""

from typing import Any

from kernelglass.core.context import CONTEXT
from kernelglass.core.settings import Settings
from kernelglass.errors import TooLargeError
from kernelglass.model import Model
from kernelglass.service.budgets.reply_size import Texts, bytes_a_value, measure

_REPLY_BUDGET = "the budget for the reply's size"


def enforce_request_limits(
    limits: Settings, model: Model, rows: int, most_rows: int, work_each: int, values_each: int, texts: Texts
) -> None:
    fitting, cause = min(
        (most_rows, "the limit on rows"),
        (limits.max_work // max(work_each, 1), "the budget for work"),
        (limits.max_reply_values // values_each, _REPLY_BUDGET),
    )
    if texts.distinct > limits.max_reply_bytes and rows <= fitting:
        fitting, cause = min(rows - 1, limits.max_reply_bytes // texts.most_each), _REPLY_BUDGET
    if rows > fitting:
        # An estimate of the bytes is too generous to refuse by, but advice must hold.
        surely = limits.max_reply_bytes // (values_each * bytes_a_value(model) + texts.most_each)
        raise _too_many(rows, min(fitting, max(surely, 1)), cause)


def enforce_reply_limit(limits: Settings, reply: dict[str, Any], rows: int, most_bytes_each: float) -> dict[str, Any]:
    """Rows share the texts that they repeat, so a reply may be far larger written out than it is in memory."""
    limit = limits.max_reply_bytes
    if rows * most_bytes_each > limit:
        connection = CONTEXT.get().connection
        size, fitting = connection.run_in_thread(lambda: measure(reply, limit))
        if fitting is not None:
            raise _too_many(rows, fitting, _REPLY_BUDGET)
        connection.claim_memory(size)
    return reply


def _too_many(rows: int, fitting: int, cause: str) -> TooLargeError:
    advice = f"Send at most {fitting} rows at a time" if fitting else "Ask for less, or raise the limit"
    error = TooLargeError(f"{rows} rows are past {cause}: with this model and these options {fitting} fit. {advice}.")
    error.max_rows = fitting
    return error
