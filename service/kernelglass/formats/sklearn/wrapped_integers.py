"""NumPy squares integers in their own type, so that 16 squared is 0 in uint8.

A file does not say what type its training data had, but the stored examples show what came out of the function.
"""

from collections.abc import Iterator

import numpy as np

from kernelglass.core.arrays import blocks, dense, widened
from kernelglass.errors import UnsupportedModelError
from kernelglass.inputs.steps.compose import Branches, Chain
from kernelglass.inputs.steps.curves import Function
from kernelglass.inputs.steps.step import UNTOUCHED, Recovered, Step
from kernelglass.model import Model


def _has_squares(step: Step) -> bool:
    if isinstance(step, Chain):
        return any(map(_has_squares, step.steps))
    if isinstance(step, Branches):
        return any(_has_squares(branch.step) for branch in step.branches)
    return isinstance(step, Function) and step.name == "square"


def _squares(step: Step, outputs: Recovered) -> Iterator[Recovered]:
    """What each np.square in `step` gave in training, as far as the steps after it can be undone."""
    if isinstance(step, Chain):
        for inner in reversed(step.steps):
            yield from _squares(inner, outputs)
            if (inputs := inner.invert(outputs)) is None:
                return
            outputs = inputs
    elif isinstance(step, Branches):
        start = 0
        for branch in step.branches:
            yield from _squares(branch.step, outputs.columns(slice(start, start + branch.width)))
            start += branch.width
    elif _has_squares(step):
        yield outputs


def _has_wrapped(squares: Recovered) -> bool:
    """Whether a column holds only whole numbers, and some that are no whole number's square."""
    values, slack = dense(squares.values), squares.tolerance()
    unsure = np.isnan(values) | (slack > 0.01) | (False if squares.doubtful is None else squares.doubtful)
    whole = values.round()
    integers = (unsure | (np.abs(values - whole) <= slack)).all(axis=0)
    # Wrapping keeps a square's remainder by 8, which tells it from the square of a root.
    possible = (unsure | np.isin(whole % 8, (0, 1, 4))).all(axis=0)
    return bool((integers & possible & (~unsure & (np.sqrt(whole).round() ** 2 != whole)).any(axis=0)).any())


@np.errstate(all="ignore")
def refuse_wrapped_integers(model: Model) -> None:
    for member in model.members:
        steps, examples = Chain((model.preprocessing, member.preprocessing)), member.examples
        for block in blocks(*examples.shape) if _has_squares(steps) else ():
            outputs = Recovered(widened(examples[block]), np.full(examples.shape[1], UNTOUCHED), model.precision)
            if any(map(_has_wrapped, _squares(steps, outputs))):
                raise UnsupportedModelError(
                    "FunctionTransformer: np.square overflowed in training, on integers of a type as small as uint8, "
                    "which is not supported. Convert the data to floats and fit it again."
                )
