"""The explanation of a sum of terms: the intercept, the contributions and the link."""

import numpy as np

from kernelglass.core.arrays import Dense, Matrix
from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry, attribution_values, values_each, vectors_of
from kernelglass.explain.largest import split_by_size
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.request import Request
from kernelglass.explain.sums.attributions import attributor
from kernelglass.explain.sums.contributions import contributors_of
from kernelglass.model import Member, Model
from kernelglass.model.answering import Answer
from kernelglass.model.sums import SumOfTerms


def labels_of(model: Model, member: Member) -> list[object]:
    """The class that each of a member's sums speaks for."""
    labels = model.labels(np.array(member.class_positions, dtype=np.intp))
    return labels[1:] if len(labels) == 2 else labels or [None]


class Sums:
    """Those of one estimator for some points. The values are the ones that the prediction went by."""

    def __init__(self, request: Request, number: int, points: Matrix, values: Dense) -> None:
        model, member = request.model, request.model.members[number]
        self._request, self._number, self._member = request, number, member
        self._estimator, self._points, self._values = model.estimators(SumOfTerms)[number], points, values
        self._labels = labels_of(model, member)
        self._contributors = contributors_of(model, number, request.hidden)
        self._vectors = vectors_of(request, points) if request.wants("vectors") and member.has_own_space else None
        self._attributor = attributor(request, number) if request.wants("attributions") else None

    def about(self, row: int, answer: int) -> list[Entry]:
        """The sum of this class of the model, then those of its strongest rivals."""
        values, positions = self._values[row], self._member.class_positions
        if len(values) == 1:
            return [self._sum(row, 0)]
        if answer not in positions:
            return []
        own = positions.index(answer)
        rivals = [which for which in np.argsort(-values, kind="stable").tolist() if which != own]
        return [self._sum(row, which) for which in (own, *rivals[: at_most(self._request.options.rivals, len(rivals))])]

    def _sum(self, row: int, which: int) -> Entry:
        estimator, point = self._estimator, self._points[row : row + 1]
        contributors, amounts = self._contributors.totals(estimator.terms(point, which))
        listed, rest = split_by_size(amounts, self._request.options.top_or_default)
        entry = {
            **({"member": self._number} if len(self._request.model.members) > 1 else {}),
            "label": self._labels[which],
            "value": float(self._values[row, which]),
            "intercept": float(estimator.intercepts[which]),
            "link": estimator.link,
            "contributions": self._contributors.entries(contributors[listed], amounts[listed]),
            "rest": rest,
        }
        if self._attributor is not None:
            entry["attributions"] = self._attributor.of(point, which)
        if self._vectors is not None:
            entry["vector"] = self._vectors[row]
        return entry


def explain(request: Request, answer: Answer) -> list[Entry]:
    involved, answers = request.members_involved(answer), answer.outcome.answers.tolist()
    needed = {number for members in involved for number in members}
    sums = {number: Sums(request, number, answer.spaces[number], answer.traces[number].working) for number in needed}
    return [
        {"sums": [entry for number in members for entry in sums[number].about(row, own)]}
        for row, (members, own) in checked(enumerate(zip(involved, answers, strict=True)))
    ]


def reply_values(model: Model, options: ExplainOptions) -> int:
    total = 0
    for member, estimator in zip(model.members, model.estimators(SumOfTerms), strict=True):
        terms = estimator.width if estimator.term_columns is None else len(estimator.term_columns)
        listed = min(2 * at_most(options.top_or_default, terms), terms)
        vector = values_each(model, member, {"vectors"} & {*options.include})
        sums = 1 + at_most(options.rivals, len(estimator.intercepts) - 1)
        total += vector + sums * (
            3 * listed + 10 + member.has_own_space * vector + attribution_values(model, member, options)
        )
    return total
