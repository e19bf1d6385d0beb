"""The replies as typed objects, with the JSON's own field names. A field that a reply leaves out is None."""

from typing import Any

from kernelglass.core.discovery import family_modules
from kernelglass.results.attributions import Attributions, Baseline
from kernelglass.results.examples import Example, SparseVector
from kernelglass.results.explanation import (
    Change,
    Counterfactual,
    Explanation,
    Novelty,
    Robustness,
    StepBack,
    StepValue,
    Threshold,
)
from kernelglass.results.fields import Label, Value
from kernelglass.results.neighbors import Neighbor
from kernelglass.results.reasons import Reason, ReasonsBasis
from kernelglass.results.replies import ExplainResult, Notice, PredictResult, Reply
from kernelglass.results.sums import Contribution, Decision, Pattern, Remainder, Rest, Sum, Term
from kernelglass.results.texts import Text, Word

__all__ = [
    "Attributions",
    "Ballot",
    "Baseline",
    "Branch",
    "Change",
    "Contribution",
    "Counterfactual",
    "Decision",
    "Example",
    "ExplainResult",
    "Explanation",
    "Label",
    "Leaf",
    "Neighbor",
    "Notice",
    "Novelty",
    "Others",
    "PathStep",
    "Pattern",
    "PredictResult",
    "Reason",
    "ReasonsBasis",
    "Remainder",
    "Reply",
    "Rest",
    "Robustness",
    "SparseVector",
    "Split",
    "StepBack",
    "StepValue",
    "Sum",
    "Term",
    "Text",
    "Threshold",
    "Tie",
    "TreePath",
    "Value",
    "Word",
]


def __getattr__(name: str) -> Any:
    """The types of one family's working, such as `Leaf`, are in that family's `schema` module."""
    if name in __all__:
        return next(vars(module)[name] for module in family_modules("schema").values() if name in vars(module))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
