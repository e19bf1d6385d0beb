"""The replies that exist only over HTTP, described for the OpenAPI document. Tests hold real replies to them."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.fields import about, optional


@dataclass(kw_only=True)
class VersionState:
    """One version of a model."""

    version: int = about("Its number.")
    state: Literal["loading", "ready", "failed"] = about("Whether it can answer.")
    digest: str | None = optional("If it is ready: the digest of the copy that answers, as on its card.")
    error: str | None = optional(
        "What is wrong with its file or settings. If it is still ready, its last good copy serves."
    )
    staged: bool | None = optional("True if it was pushed, and answers only by its number until it is promoted.")
    waiting: str | None = optional("What its files wait for before they serve, or before it becomes the default.")
    warnings: list[str] | None = optional("Where its settings do not have the effect that they seem to.")


@dataclass(kw_only=True)
class PushedVersion:
    """The version that holds what was pushed."""

    name: str = about("The model's name.")
    version: int = about("Its number.")
    digest: str = about("A hash of all files that decide the answers.")
    default: bool = about("Whether it answers the requests that name no version.")


@dataclass(kw_only=True)
class Promotion:
    """A model's default, after a promotion."""

    name: str = about("The model's name.")
    default_version: int = about("The version that answers the requests that name none.")
    previous: int = about("The default until then. Promote it to roll back.")


@dataclass(kw_only=True)
class ModelState:
    """One model of the registry."""

    name: str = about("Its name.")
    default_version: int | None = about("The version for requests that name none.")
    versions: list[VersionState] = about("All its versions.")


@dataclass(kw_only=True)
class Listing:
    """The registry."""

    models: list[ModelState] = about("Every model found, whether or not it serves.")


@dataclass(kw_only=True)
class Health:
    """A passed health check."""

    status: Literal["alive", "ready"] = about("The check that passed.")


@dataclass(kw_only=True)
class Index:
    """What this server is."""

    status: Literal["alive"] = about("Always alive.")
    name: str = about("kernelglass.")
    version: str = about("The release of kernelglass.")
    links: dict[str, str] = about("Paths to go to next.")


@dataclass(kw_only=True)
class Fault:
    """One thing wrong with a request."""

    row: int | None = about("The instance's position in the request, from 0.")
    feature: str | None = about("The feature or option concerned.")
    message: str = about("What is wrong and what to do.")
    line: int | None = optional("In a CSV body: the line, from 1.")
    column: int | None = optional("In a CSV body: the column, from 1.")


@dataclass(kw_only=True)
class Problem:
    """A refusal, as in RFC 9457."""

    status: int = about("The HTTP status.")
    title: str = about("The status in words.")
    detail: str = about("What is wrong, where, and what to do.")
    code: str = about("A stable name, such as invalid_input or model_not_found.")
    errors: list[Fault] | None = optional("For invalid input: the faults, at most 100.")
    max_rows: int | None = optional("For a request that is too large: how many of its first rows fit, if known.")
