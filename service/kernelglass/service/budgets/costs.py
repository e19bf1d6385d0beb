"""What a request should cost, estimated before it is computed."""

from collections.abc import Sequence
from typing import Any

from kernelglass import explain as explaining
from kernelglass.explain.baseline import default_rows
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.model import Model
from kernelglass.model.input import Asked, Cost
from kernelglass.model.lookup import work_of_k


def prediction_work(model: Model, include: Sequence[str] | None) -> int:
    """For one instance, the most multiply-adds."""
    return model.work(explaining=False) + ("std" in (include or ())) * model.members[0].estimator.std_work


def explanation_cost(model: Model, options: ExplainOptions) -> Cost:
    """For one instance, the most multiply-adds and the most values in the reply."""
    family = FAMILIES[model.kind]
    return Cost(explaining.work(family, model, options), explaining.reply_values(family, model, options))


def of_prediction(model: Model, instances: Any, include: Sequence[str], k: int | None) -> Cost:
    """Of the mean instance. `k` is from `chosen_k`."""
    usual = Cost(prediction_work(model, include), 1 + len(include) * max(len(model.classes), 1))
    work, values = model.input.cost(instances, usual, Asked())
    return Cost(work + work_of_k(model, k), values + 2 * (k or 0))


def of_explanation(model: Model, instances: Any, options: ExplainOptions) -> Cost:
    """Of the mean instance."""
    rivals = at_most(options.rivals, max(len(model.classes) - 1, 1))
    asked = Asked(
        explanation=True,
        shared_decisions=rivals if options.needs_attributions else 0,
        novelty=model.novelty_scale if options.wants("novelty") else None,
    )
    return model.input.cost(instances, explanation_cost(model, options), asked)


def text_terms(model: Model, instances: Any, options: ExplainOptions | None) -> int:
    """The most terms in a request's texts. Attributions go through an instance's once for each baseline row."""
    own, others, passes = _characters(instances), 0, default_rows(model)
    if options is not None and options.baseline is not None:
        baseline = explaining.baseline_instances(model, options)
        others, passes = _characters(baseline), len(baseline)
    if options is not None and options.needs_attributions:
        own, others = own * passes, others * len(instances)
    return (own + others) * model.terms_a_character


def _characters(instances: Any) -> int:
    """Splitting a text costs about as much for each character as reading a value does."""
    rows = (
        row.values() if isinstance(row, dict) else row if isinstance(row, list | tuple) else (row,) for row in instances
    )
    return sum(_size(value) for row in rows for value in row)


def _size(value: Any) -> int:
    """A text's characters, or a graph's nodes and edges."""
    pieces = value.values() if isinstance(value, dict) else (value,)
    return sum(len(piece) for piece in pieces if isinstance(piece, str | list))
