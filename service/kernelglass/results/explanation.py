"""One instance's explanation, and the parts that any family may have."""

from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal

from kernelglass.core.discovery import family_modules
from kernelglass.results.attributions import Attributions
from kernelglass.results.examples import SparseVector
from kernelglass.results.fields import Label, Value, about, optional
from kernelglass.results.reasons import Reason, ReasonsBasis
from kernelglass.results.showing import ShownExplanation
from kernelglass.results.texts import Text


@dataclass(kw_only=True)
class Change:
    """One feature that a counterfactual changes. In Python, `from` is spelled `from_`."""

    feature: str = about("Its name.")
    from_: Value = about("The instance's value.")
    to: Value = about("The counterfactual's value.")


@dataclass(kw_only=True)
class Counterfactual:
    """A nearby instance that was verified to get another label. Unless `exact`, a nearer one may exist."""

    found: bool = about("Unless `exact`, false does not mean that there is none.")
    prediction: Label | None = about("Its label.")
    instance: dict[str, Value] | None = about("The whole instance, ready to send.")
    changes: list[Change] = about("Where it differs.")
    exact: bool | None = optional("True if every leaf of a tree was considered, so that none is nearer.")


@dataclass(kw_only=True)
class Robustness:
    """No point nearer than the radius, in model space, gets another label."""

    radius: float | None = about("The proven distance; null if unbounded.")
    unbounded: bool = about("No point at all gets another label.")
    norm: str = about("The norm that the radius is measured in, such as l2.")
    method: str = about("The bound that proves it.")


@dataclass(kw_only=True)
class Novelty:
    """How unlike the training data the instance is."""

    p_value: float = about("The share of training rows that lie at least as far from the others.")
    distance: float | None = about("The mean distance to the five nearest rows, in model space; null under redaction.")


@dataclass(kw_only=True)
class StepValue:
    """One step on the way back from a transformed target."""

    name: str = about("As in the card's `step_back`, which has its parameters.")
    value: float = about("The number after this step.")


@dataclass(kw_only=True)
class StepBack:
    """From the transformed units, which the working is in, to the prediction."""

    value: float = about("What the working comes to.")
    steps: list[StepValue] = about("In order. The last one's value is the prediction.")


@dataclass(kw_only=True)
class Threshold:
    """The answer is the positive class where its probability or score is at least the value, and else the other."""

    value: float = about("The least that gives the positive class.")
    positive: Label = about("The class that it is about.")
    on: Literal["probability", "score"] = about("The score of the earlier class is the negated `scores`.")


@dataclass(kw_only=True)
class Explanation(ShownExplanation):
    """How one instance got its answer. Each `kind` of model has a subclass, which adds its working."""

    prediction: Label = about("Always equal to /predict's.")
    examples_withheld: bool | None = optional("True if no example is listed, since the key lacks that right.")
    summary: str = about("In plain words: the answer, how close it was, and what spoke most for it.")
    reasons: list[Reason] | None = optional("What spoke for the prediction and against it, strongest support first.")
    reasons_basis: ReasonsBasis | None = optional("What the reasons are measured against.")
    probabilities: list[float] | None = optional("In the order of `classes`, where the model has them.")
    vector: list[float | None] | SparseVector | None = optional("The instance in model space.")
    structure: str | dict[str, Any] | None = optional(
        "With features: the string, tree or graph as it was read. SMILES comes back as a node-link graph."
    )
    texts: list[Text] | None = optional("With words: where each text has the words that the model knows.")
    no_known_words: list[str] | None = optional("The text features in which the model knows no word.")
    decided_by: Literal["votes", "score", "probability", "threshold"] | None = optional(
        "SVMs, ensembles and models with a threshold: what chose it."
    )
    threshold: Threshold | None = optional("The version's threshold, if it has one.")
    attributions: Attributions | None = optional(
        "kNN: what sets the rival class farther away. Tree and smoother: the answer's probability or value, by feature."
    )
    step_back: StepBack | None = optional("With a transformed target: from the working to the prediction.")
    counterfactual: Counterfactual | None = optional("What would change the label.")
    robustness: Robustness | None = optional("How far the instance can move without changing it.")
    std: float | None = optional("Gaussian process: the standard deviation of the prediction.")
    novelty: Novelty | None = optional("How familiar the instance is.")

    def __getattr__(self, name: str) -> Any:
        """Another family's field is None, like any other that a reply leaves out."""
        if name in _fields_of_all_families():
            return None
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


@cache
def _fields_of_all_families() -> set[str]:
    return {field.name for module in family_modules("schema").values() for field in fields(module.EXPLANATION)}
