"""Kernel ridge regression and Gaussian processes, explained by a ledger of their terms, as an SVR is."""

from collections.abc import Collection
from typing import Any

from kernelglass.core.checkpoints import checked
from kernelglass.explain.examples import Entry, attribution_values, values_each
from kernelglass.explain.family import Family
from kernelglass.explain.ledger import attributions
from kernelglass.explain.ledger.summary import support
from kernelglass.explain.ledger.terms import Summands, Terms, write_lines
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.explain.sides import Sides
from kernelglass.families.kernel_regression import shares
from kernelglass.families.kernel_regression.model import KernelRegression
from kernelglass.model import Model
from kernelglass.model.answering import Answer, why_no_std
from kernelglass.numerics.shapley import MOST_ENUMERATED


class KernelRegressionFamily(Family):
    support = staticmethod(support)

    def explain(self, request: Request, answer: Answer) -> list[Entry]:
        (machine,), (points,) = request.model.estimators(KernelRegression), answer.spaces
        used = machine.terms_of(0)[1]
        summands, intercept = Summands(used, machine.coefficients[0, used]), float(machine.intercepts[0])
        sums = [
            Terms(summands, machine.kernel_values(points[row : row + 1])[0, used], request.options.top_or_default)
            for row in checked(range(points.shape[0]))
        ]
        write_lines(request, request.model.members[0], sums)
        sides = dict.fromkeys(("negative", "positive", "winner"))
        ledgers: list[Entry] = [
            {**sides, "value": value, "intercept": intercept, **terms.fields()}
            for value, terms in zip(answer.outcome.answers.tolist(), sums, strict=True)
        ]
        if request.wants("attributions"):
            attributor = _attributor(request, machine)
            for row, ledger in checked(enumerate(ledgers)):
                ledger["attributions"] = attributor and attributor.of(points[row : row + 1], [0])[0]
        return [{"decisions": [ledger]} for ledger in ledgers]

    def first_sum(self, explanation: Entry) -> Entry | None:
        first: Entry = explanation["decisions"][0]
        return first

    def reply_values(self, model: Model, options: ExplainOptions) -> int:
        (member,) = model.members
        count = member.examples.shape[0]
        terms = min(2 * at_most(options.top_or_default, count), count)
        return (terms + 3) * values_each(model, member, options.include) + attribution_values(model, member, options)

    def attribution_work(self, model: Model, baseline_rows: int | None) -> int:
        # Redaction only joins players, so what cannot be solved with everything redacted is never tried.
        fewest = Players(model, model.members[0], model.feature_names).count
        solved = shares.can_solve(model.estimators(KernelRegression)[0].kernel, fewest)
        return attributions.work(shares, model, baseline_rows) if solved else 0

    def sides(self, explanation: Entry) -> list[Sides]:
        return [Sides(explanation["decisions"][0].get("attributions"))]

    def describe(self, model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
        (machine,) = model.estimators(KernelRegression)
        counts = {"training_rows": machine.examples.shape[0]}
        return {"kernel": machine.kernel.describe(), "std": why_no_std(model, hidden) is None, "counts": counts}


def _attributor(request: Request, machine: KernelRegression) -> attributions.Attributor | None:
    count = Players(request.model, request.model.members[0], request.hidden).count
    if shares.can_solve(machine.kernel, count):
        return attributions.Attributor(request, 0, shares)
    request.unavailable(
        f"attributions: this kernel's Shapley values have no closed form, so they are found for at most "
        f"{MOST_ENUMERATED} features, and the model has {count}."
    )
    return None


FAMILY = KernelRegressionFamily()
