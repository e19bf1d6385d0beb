"""An answer, split by feature."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.fields import Label, about, optional


@dataclass(kw_only=True)
class Baseline:
    """What an absent feature's value is taken from."""

    source: Literal["request", "stored", "training", "support_vectors", "zero", "average"] = about(
        "Where its rows come from. stored are the publisher's own, and zero is the origin of model space. "
        "average is one made-up row, for a key without the right `examples`."
    )
    rows: int = about("How many rows it has.")
    value: float = about("The decision's mean value over them.")


@dataclass(kw_only=True)
class Attributions:
    """Each feature's part. For an SVM they add up to the decision's value less the baseline's."""

    method: Literal["shapley", "sampled_shapley", "integrated_gradients", "distance_contrast"] = about(
        "How they were computed. sampled_shapley estimates Shapley values from some orders of the features."
    )
    exact: bool = about("Whether they are Shapley values, exact up to rounding.")
    space: Literal["input", "model"] = about("Whether all keys are features, or some are words or mixed columns.")
    baseline: Baseline | None = about("What the instance is compared with; null for a kNN classifier.")
    rival: Label | None = optional("A kNN classifier: the class that the prediction is contrasted with.")
    values: dict[str, float] = about("By feature. Above 0 favours `positive`; for a kNN vote, the prediction.")
    absent: list[str] | None = optional(
        "The keys that are words which the text lacks: it is their absence that counts."
    )
