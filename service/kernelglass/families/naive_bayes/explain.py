"""Naive Bayes, explained as the log prior plus each feature's or word's term."""

from collections.abc import Collection
from typing import Any

import numpy as np

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.sums import SumsFamily, working
from kernelglass.families.naive_bayes.model import NaiveBayes
from kernelglass.families.naive_bayes.withholding import shows_means, withhold_terms
from kernelglass.model import MIXED, Member, Model
from kernelglass.model.answering import Answer

_MOST_LISTED = 2**14  # parameters on the card


class NaiveBayesFamily(SumsFamily):
    zero_is_neutral = True

    @staticmethod
    def explain(request: Request, answer: Answer) -> list[Entry]:
        entries = working.explain(request, answer)
        if request.hidden:
            withhold_terms(request, answer, entries)
        return entries

    def support(self, request: Request, answer: Answer, row: int, explanation: Entry) -> str:
        is_withheld = request.hidden and shows_means(request.model)
        return "" if is_withheld else super().support(request, answer, row, explanation)

    def attributions_show_rows(self, model: Model) -> bool:
        return shows_means(model)

    def describe(self, model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
        estimators = model.estimators(NaiveBayes)
        card: dict[str, Any] = {"link": estimators[0].link, "variant": estimators[0].variant}
        size = sum(table.size for each in estimators for table in each.parameters().values())
        if shows_rows and not hidden and size <= _MOST_LISTED:
            card["distributions"] = [
                _distributions(model, *each) for each in zip(model.members, estimators, strict=True)
            ]
        return card


def _distributions(model: Model, member: Member, estimator: NaiveBayes) -> Entry:
    return {
        "classes": model.labels(np.array(member.class_positions, dtype=np.intp)),
        "columns": list(member.column_names),
        "features": [None if owner == MIXED else model.feature_names[owner] for owner in member.owners.tolist()],
        "log_priors": estimator.log_priors.tolist(),
        **{name: table.tolist() for name, table in estimator.parameters().items()},
    }


FAMILY = NaiveBayesFamily()
