"""All that monitoring knows of a request."""

from dataclasses import dataclass

from kernelglass.model.estimator import Outcome
from kernelglass.registry import Served


@dataclass(slots=True)
class Record:
    """Only `request_id` can hold a client's own text, so it must never become a metric's label."""

    time: float
    request_id: str
    client: str | None
    method: str
    route: str
    status: int
    seconds: float
    key: str | None = None  # the name of the API key that was accepted
    model: str | None = None
    version: int | None = None
    digest: str | None = None
    rows: int = 0
    trial: bool = False
    stopped: str | None = None  # why, if it was stopped before its end
    cut_off: bool = False  # the reply did not go out whole; only the log waits to learn it
    warnings: dict[str, int] | None = None  # for each code, how many rows got it
    answers: tuple[Served, list[Outcome]] | None = None  # until they have been counted


def as_utf8(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()  # A file's name may not be valid UTF-8.
