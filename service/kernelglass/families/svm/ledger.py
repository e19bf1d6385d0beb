"""An SVM's explanation: for each decision, the terms that add up to its value."""

import numpy as np

from kernelglass.core.arrays import Dense, Matrix
from kernelglass.core.checkpoints import checked
from kernelglass.core.quoting import quoted
from kernelglass.explain.examples import Entry, attribution_values, values_each, vectors_of
from kernelglass.explain.ledger.attributions import Attributor
from kernelglass.explain.ledger.terms import Summands, Terms, write_lines
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.request import Request
from kernelglass.families.svm.model import Svm
from kernelglass.families.svm.shares import shares_of
from kernelglass.families.svm.structured import StructuredSvm
from kernelglass.model import REST, Model
from kernelglass.model.answering import Answer
from kernelglass.numerics import shapley


class Ledgers:
    """The ledgers of one SVM for some points. The values are those that a prediction goes by."""

    def __init__(self, request: Request, number: int, points: Matrix, values: Dense) -> None:
        member = request.model.members[number]
        self._request, self._number, self._member = request, number, member
        self.svm = request.model.estimators(Svm)[number]
        self._kernel_values, self.values = self.svm.kernel_values(points), values
        self._labels = request.model.labels(np.array(member.class_positions, dtype=np.intp))
        self._vectors = vectors_of(request, points) if request.wants("vectors") and member.has_own_space else None
        self._points = points
        by_feature = request.wants("attributions") and not isinstance(self.svm, StructuredSvm)
        self._attributor = Attributor(request, number, shapley) if by_feature else None
        self._tightest: dict[int, Dense] = {}  # for a class, each row's decisions about it
        self._summands: dict[int, Summands] = {}
        self._sums: list[Terms] = []

    def about(self, row: int, answer: int) -> list[Entry]:
        """The ledgers of the decisions that involve this class of the model, tightest first."""
        decisions = self._decisions_about(row, answer)
        ledgers = [self._ledger(row, decision) for decision in decisions]
        if self._attributor is not None:
            for ledger, found in zip(ledgers, self._attributor.of(self._points[row : row + 1], decisions), strict=True):
                ledger["attributions"] = found
        elif isinstance(self.svm, StructuredSvm) and self._request.wants("attributions"):
            for ledger, decision in checked(zip(ledgers, decisions, strict=True)):
                ledger |= shares_of(self._request, self.svm, row, self._points[row, 0], decision)
        return ledgers

    def _decisions_about(self, row: int, answer: int) -> list[int]:
        if len(self.svm.intercepts) == 1:
            return [0]
        if answer not in self._member.class_positions:
            return []
        own_class = self._member.class_positions.index(answer)
        if own_class not in self._tightest:
            own = self.svm.pairs.of_class[own_class]
            in_favour = np.where(self.svm.pairs.is_later[own_class], 1, -1) * self.values[:, own]
            order = np.argsort(in_favour, kind="stable")[:, : at_most(self._request.options.rivals, len(own))]
            self._tightest[own_class] = own[order]
        return self._tightest[own_class][row].tolist()

    def _summands_of(self, decision: int) -> Summands:
        if decision not in self._summands:
            svm, places = self.svm, self.svm.terms_of(decision)
            coefficients = svm.coefficients[places]
            slacks = np.maximum(0, 1 - np.sign(coefficients) * svm.own_values[places]) if svm.class_count else None
            self._summands[decision] = Summands(places[1], coefficients, slacks)
        return self._summands[decision]

    def _ledger(self, row: int, decision: int) -> Entry:
        """It lacks its terms until `write_lines` is called."""
        svm, summands = self.svm, self._summands_of(decision)
        terms = Terms(summands, self._kernel_values[row].take(summands.positions), self._request.options.top_or_default)
        value, intercept = self.values.item(row, decision), svm.intercepts.item(decision)
        length = svm.normal_lengths.item(decision)
        ledger = {
            **({"member": self._number} if len(self._request.model.members) > 1 else {}),
            **self._sides(decision, value),
            "value": value,
            "intercept": intercept,
            "geometric_margin": value / length if length > 0 else None,
            **terms.fields(),
        }
        if self._vectors is not None:
            ledger["vector"] = self._vectors[row]
        # In an ensemble the intercept of a rival's SVM often outweighs its terms, and rightly so.
        concerned = REST not in self._member.classes or value > 0 or len(self._request.model.classes) == 2
        if svm.class_count and concerned and terms.total < abs(intercept):
            message = "All terms together are smaller than the intercept, so the training examples did not decide."
            if len(svm.intercepts) > 1:
                message += (
                    " This concerns one pair of classes, which may not be the closest: for the first of these rows, "
                    f"{quoted(ledger['negative'])} against {quoted(ledger['positive'])}."
                )
            self._request.batch.notes.add("intercept_decides", None, [self._request.batch.first_row + row], message)
        self._sums.append(terms)
        return ledger

    def _sides(self, decision: int, value: float) -> Entry:
        if not self.svm.class_count:
            return {"negative": None, "positive": None, "winner": None}
        classes, pairs = self._labels, self.svm.pairs
        negative, positive = classes[pairs.earlier.item(decision)], classes[pairs.later.item(decision)]
        return {"negative": negative, "positive": positive, "winner": classes[pairs.winner(decision, value)]}

    def write_lines(self) -> None:
        write_lines(self._request, self._member, self._sums)


def explain(request: Request, answer: Answer) -> list[Entry]:
    model, involved = request.model, request.members_involved(answer)
    ledgers = [
        Ledgers(request, number, answer.spaces[number], each.working) for number, each in enumerate(answer.traces)
    ]
    svm = ledgers[0].svm
    voting = len(ledgers) == 1 and svm.class_count > 0 and REST not in model.members[0].class_positions
    votes = svm.pairs.votes(ledgers[0].values).tolist() if voting else None
    by_votes = voting and not (svm.break_ties and svm.class_count > 2)
    entries: list[Entry] = [
        {
            "decided_by": model.rule.decided_by if model.rule else "votes" if by_votes else "score",
            "votes": votes and votes[row],
            "decisions": [ledger for member in involved[row] for ledger in ledgers[member].about(row, own)],
        }
        for row, own in checked(enumerate(answer.outcome.answers.tolist()))
    ]
    for each in ledgers:
        each.write_lines()
    return entries


def reply_values(model: Model, options: ExplainOptions) -> int:
    """The most values that one instance's explanation holds."""
    total = 0
    for member, svm in zip(model.members, model.estimators(Svm), strict=True):
        in_a_pair = sum(sorted(svm.group_sizes)[-2:])
        terms = min(2 * at_most(options.top_or_default, in_a_pair), in_a_pair)
        decisions = at_most(options.rivals, max(svm.class_count - 1, 1))
        total += (decisions * (terms + 2) + 1) * values_each(model, member, options.include)
        total += decisions * attribution_values(model, member, options)
    return total
