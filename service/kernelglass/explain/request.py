"""One explanation request, as every part of the explanation sees it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelglass.core.arrays import Matrix
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model
from kernelglass.model.answering import Answer
from kernelglass.model.deciding.ensembles import OneMember


@dataclass(frozen=True)
class Request:
    model: Model
    batch: Batch
    options: ExplainOptions
    redacted: Collection[str]  # the features that the model's settings name
    own_rules: Mapping[str, Any]  # for counterfactuals: `immutable` and the table in the model's settings
    baseline: list[Matrix] | None  # the caller's or a made-up one, in each member's model space
    shows_rows: bool = True  # whether the caller may see training rows at all
    hidden_metadata: Collection[str] | None = None  # the kept columns that may not be shown; None hides them all

    @cached_property
    def hidden(self) -> Collection[str]:
        """The features whose training values nothing may show."""
        return self.redacted if self.shows_rows else frozenset(self.model.feature_names)

    def wants(self, name: str) -> bool:
        return self.options.wants(name)

    @property
    def hides_all(self) -> bool:
        return all(name in self.hidden for name in self.model.feature_names)

    def members_involved(self, answer: Answer) -> list[list[int]]:
        """For each row, the members whose working explains its label."""
        rule, rivals = self.model.rule or OneMember(0), at_most(self.options.rivals, len(self.model.classes))
        return rule.involved([trace.outcome for trace in answer.traces], answer.outcome.answers, rivals)

    def warn(self, code: str, feature: str | None, message: str) -> None:
        """Of all rows."""
        rows = range(self.batch.first_row, self.batch.first_row + len(self.batch))
        self.batch.notes.add_reason(code, feature, rows, message)

    def unavailable_for(self, row: int, reason: str) -> None:
        self.batch.notes.add_reason("unavailable", None, [self.batch.first_row + row], reason)

    def unavailable(self, reason: str, feature: str | None = None) -> None:
        self.warn("unavailable", feature, reason)
