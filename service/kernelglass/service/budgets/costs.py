"""What a request should cost, estimated before it is computed."""

from collections.abc import Sequence
from typing import Any, cast

from kernelglass import explain as explaining
from kernelglass.explain.baseline import default_rows
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.model import Model
from kernelglass.model.structures import KernelSearch


def prediction_work(model: Model, include: Sequence[str] | None) -> int:
    """For one instance, the most multiply-adds."""
    return model.work(explaining=False) + ("std" in (include or ())) * model.members[0].estimator.std_work


def explanation_cost(model: Model, options: ExplainOptions) -> tuple[int, int]:
    """For one instance, the most multiply-adds and the most values in the reply."""
    family = FAMILIES[model.kind]
    return explaining.work(family, model, options), explaining.reply_values(family, model, options)


def text_terms(model: Model, instances: Any, options: ExplainOptions | None) -> int:
    """The most terms in a request's texts. Attributions go through an instance's once for each baseline row."""
    own, others, passes = _characters(instances), 0, default_rows(model)
    if options is not None and options.baseline is not None:
        baseline = explaining.baseline_instances(model, options)
        others, passes = _characters(baseline), len(baseline)
    if options is not None and options.wants("attributions"):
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


def mean_work(model: Model, items: list[Any], explaining: bool, shared_decisions: int = 0) -> int:
    estimators = [member.estimator for member in model.members]
    return sum(each.work_on(item, explaining, shared_decisions) for each in estimators for item in items) // len(items)


def cost_of_structures(model: Model, items: list[Any], options: ExplainOptions) -> tuple[int, int]:
    """For the mean item, the multiply-adds of its explanation and the number of its shares."""
    kernel, scale = model.structured_kernel, model.novelty_scale if options.wants("novelty") else None
    assert kernel is not None
    decisions = options.wants("attributions") * at_most(options.rivals, max(len(model.classes) - 1, 1))
    work = mean_work(model, items, True, decisions)
    if scale is not None:
        work += sum(map(cast(KernelSearch, scale.search).work_on, items)) // len(items)
    # No item has more letters or nodes than its text has characters.
    parts = sum(len(kernel.text(item)) for item in items) // len(items) if decisions else 0
    return work, len(model.members) * decisions * parts
