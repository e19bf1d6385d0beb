"""The replies that exist only over HTTP, described for the OpenAPI document. Tests hold real replies to them."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.fields import _about, _optional


@dataclass(kw_only=True)
class VersionState:
    """One version of a model."""

    version: int = _about("Its number.")
    state: Literal["loading", "ready", "failed"] = _about("Whether it can answer.")
    digest: str | None = _optional("If it is ready: the digest of the copy that answers, as on its card.")
    error: str | None = _optional(
        "What is wrong with its file or settings. If it is still ready, its last good copy serves."
    )
    waiting: str | None = _optional("What its files wait for before they serve, or before it becomes the default.")
    warnings: list[str] | None = _optional("Where its settings do not have the effect that they seem to.")


@dataclass(kw_only=True)
class ModelState:
    """One model of the registry."""

    name: str = _about("Its name.")
    default_version: int | None = _about("The version for requests that name none.")
    versions: list[VersionState] = _about("All its versions.")


@dataclass(kw_only=True)
class Listing:
    """The registry."""

    models: list[ModelState] = _about("Every model found, whether or not it serves.")


@dataclass(kw_only=True)
class Health:
    """A passed health check."""

    status: Literal["alive", "ready"] = _about("The check that passed.")


@dataclass(kw_only=True)
class Index:
    """What this server is."""

    status: Literal["alive"] = _about("Always alive.")
    name: str = _about("kernelglass.")
    version: str = _about("The release of kernelglass.")
    links: dict[str, str] = _about("Paths to go to next.")


@dataclass(kw_only=True)
class Fault:
    """One thing wrong with a request."""

    row: int | None = _about("The instance's position in the request, from 0.")
    feature: str | None = _about("The feature or option concerned.")
    message: str = _about("What is wrong and what to do.")
    line: int | None = _optional("In a CSV body: the line, from 1.")
    column: int | None = _optional("In a CSV body: the column, from 1.")


@dataclass(kw_only=True)
class Problem:
    """A refusal, as in RFC 9457."""

    status: int = _about("The HTTP status.")
    title: str = _about("The status in words.")
    detail: str = _about("What is wrong, where, and what to do.")
    code: str = _about("A stable name, such as invalid_input or model_not_found.")
    errors: list[Fault] | None = _optional("For invalid input: the faults, at most 100.")
    max_rows: int | None = _optional("For a request that is too large: how many of its first rows fit, if known.")
