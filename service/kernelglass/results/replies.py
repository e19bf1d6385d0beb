"""Whole replies."""

from dataclasses import dataclass
from typing import cast

from kernelglass.core.decoding import typed_each
from kernelglass.core.discovery import family_modules
from kernelglass.results.cards import Card
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import Label, Value, about, optional
from kernelglass.results.showing import ShownReply

# The fields that have an entry for each instance.
ONE_FOR_EACH_ROW = (
    "predictions",
    "scores",
    "probabilities",
    "std",
    "neighbors",
    "distances",
    "metadata",
    "explanations",
)


@dataclass(kw_only=True)
class Notice:
    """Something the caller should know about an answer that was still given."""

    code: str = about("A stable name, such as imputed, unknown_category or out_of_range.")
    message: str = about("The same in words.")
    feature: str | None = optional("The feature or key concerned.")
    rows: list[int] = about("Positions in the request, from 0.")


@dataclass(kw_only=True)
class Reply(ShownReply):
    model: str = about("The model's name.")
    version: int = about("The version that answered.")
    digest: str = about("A hash of all files that decide the answers.")
    warnings: list[Notice] = about("One entry for each code and feature.")
    classes: list[Label] | None = optional("A classifier's classes, sorted.")
    exact: bool | None = optional("Only with an index, and then false: a nearer row may have been missed.")
    ids: list[str | int | None] | None = optional("The request's own, as sent. In a replay, those of the records.")
    records: list[str] | None = optional("If the answers were recorded or replayed: each one's record.")
    # Of the `Client`'s call. It travels in a header, so it is no field of the reply.
    request_id = cast(str | None, None)


@dataclass(kw_only=True)
class PredictResult(Reply):
    """The reply of /predict."""

    predictions: list[Label] = about(
        "One for each instance. Novelty labels are 1 (inlier) and -1. Search: the nearest."
    )
    scores: list[float] | list[list[float]] | None = optional("As scikit-learn's default decision_function.")
    probabilities: list[list[float]] | None = optional("In the order of `classes`.")
    std: list[float] | None = optional("Gaussian process, if `include` asks: each prediction's standard deviation.")
    neighbors: list[list[Label]] | None = optional("Search: k ids, or training rows if there are none; nearest first.")
    distances: list[list[float]] | None = optional(
        "Search: those of `neighbors`, in model space; null under redaction."
    )
    metadata: list[list[dict[str, Value]]] | None = optional(
        "Search: the kept columns of `neighbors`, if the caller may see any. Redacted ones are left out."
    )


@dataclass(kw_only=True)
class ExplainResult(Reply):
    """The reply of /explain."""

    kind: str = about("The family of the model, such as svm, knn or linear.")
    explanations: list[Explanation] = about("One for each instance.")

    def __post_init__(self) -> None:
        """Explanations that are still JSON become objects of the kind's own class."""
        self.explanations = typed_each(explanation_types().get(self.kind, Explanation), self.explanations)
        shared = {"kind": self.kind, "classes": self.classes, "warnings": self.warnings}
        for row, explanation in enumerate(self.explanations):
            explanation._among = shared, row


def explanation_types() -> dict[str, type[Explanation]]:
    return {kind: module.EXPLANATION for kind, module in family_modules("schema").items()}


def card_types() -> dict[str, type[Card]]:
    return {kind: module.CARD for kind, module in family_modules("schema").items()}
