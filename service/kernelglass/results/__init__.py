"""The replies as typed objects, with the JSON's own field names. A field that a reply leaves out is None."""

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
from kernelglass.results.neighbors import Ballot, Neighbor, Others, Tie
from kernelglass.results.replies import ExplainResult, Notice, PredictResult, Reply
from kernelglass.results.sums import Contribution, Decision, Pattern, Remainder, Rest, Sum, Term
from kernelglass.results.texts import Text, Word
from kernelglass.results.trees import Branch, Leaf, PathStep, Split, TreePath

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
