"""A model's quality, drift and behaviour on a data file. `run.evaluate_file` makes the report, as plain JSON values."""

from typing import Any

Report = dict[str, Any]  # the whole or a piece of it, as in the JSON


class UnavailableError(Exception):
    """A part of the report cannot be made for this model or file. The message says why."""
