"""What the card of any model has. A card is given as a dictionary, and these describe it for the OpenAPI document."""

from dataclasses import dataclass
from typing import Any, Literal

from kernelglass.results.explanation import Threshold
from kernelglass.results.fields import Label, Value, about, optional


@dataclass(kw_only=True)
class Feature:
    """One input of a model."""

    name: str = about("Its key in an instance.")
    type: Literal["number", "category", "text", "unused", "string", "tree", "graph"] = about(
        "What to send. An unused one may be left out."
    )
    nullable: bool = about("Whether the model can take null for it.")
    alias: str | None = optional("Another key that an instance may use: its name in an MLflow signature.")
    categories: list[Value] | None = optional("The categories seen in training; null where redacted.")
    range: list[float] | None = optional("The lowest and highest value that the model knows; null where not known.")
    usual: list[float] | None = optional("Where no row is known: two deviations each way from a scaler's centre.")
    whole: bool | None = optional("Whether all known values are whole numbers.")
    labels: list[str] | None = optional(
        "The letters, or labels of nodes, that training had. Left out past 1,000, and where examples are not shown."
    )
    leaves: list[str] | None = optional("A tree's leaves, which `labels` does not have. Left out in the same cases.")


@dataclass(kw_only=True)
class Kernel:
    """A kernel K(a, b), with the parameters that it has."""

    name: str = about(
        "linear, poly, rbf, sigmoid, cosine, chi2, laplacian, or one of kernel regression or of structures."
    )
    gamma: float | None = optional("The factor of a.b or of the distance. Not for linear and cosine.")
    coef0: float | None = optional("poly and sigmoid: what is added to gamma a.b. dot_product: to a.b.")
    degree: int | None = optional("poly: the power. weighted_degree: the longest window.")
    normalize: bool | None = optional("Strings, trees and graphs: whether K is divided by sqrt(K(a, a) K(b, b)).")
    length: int | None = optional("spectrum, mismatch and subsequence: the letters in a pattern.")
    mismatches: int | None = optional("mismatch: how many letters may differ.")
    alphabet: str | None = optional("mismatch: the letters that it knows. Left out where redacted.")
    decay: float | None = optional("subsequence and trees: the factor for each letter spanned, or each production.")
    rounds: int | None = optional("weisfeiler_lehman: how many times the nodes are coloured anew.")
    kernels: list[dict[str, Any]] | None = optional("sum and product: the kernels that it combines, each like this.")
    length_scales: list[float] | None = optional("Gaussian process: what the columns are divided by; one, or one each.")
    nu: float | None = optional("matern: its smoothness.")
    alpha: float | None = optional("rational_quadratic: its power.")
    value: float | None = optional("constant: its value.")
    noise: float | None = optional("white: the variance that it adds to a point's own.")


@dataclass(kw_only=True)
class Calibration:
    """With a slope, the later class's probability is logistic(slope * value + offset)."""

    method: str = about("sigmoid, isotonic or temperature.")
    folds: int = about("How many calibrated estimators are averaged.")
    slope: float | None = optional("Where one sigmoid takes one decision or sum.")
    offset: float | None = optional("Where there is a slope.")


@dataclass(kw_only=True)
class TargetStep:
    """One step from a transformed target back to the user's units, with the parameters that it has."""

    name: str = about("rescale, inverse_box_cox, inverse_yeo_johnson, quantile, identity, or a NumPy function.")
    scale: float | None = optional("rescale: the factor.")
    shift: float | None = optional("rescale: what is then added.")
    exponent: float | None = optional("Box-Cox and Yeo-Johnson: lambda.")
    distribution: str | None = optional("quantile: uniform or normal.")
    levels: list[float] | None = optional("quantile: shares of the training targets. Left out where redacted.")
    quantiles: list[float] | None = optional("quantile: the target at each level. Left out where redacted.")


@dataclass(kw_only=True)
class Counts:
    """A model's sizes. Those of several members are added up."""

    features: int = about("The features of an instance.")
    dimensions: int = about("The columns of the model space, after preprocessing; 1 for a string, tree or graph.")
    members: int | None = optional("How many estimators it holds, if several.")
    training_rows: int | None = optional("kNN, kernel regression and smoother: the rows that it keeps.")
    attached_rows: int | None = optional("The rows of attached training data.")


@dataclass(kw_only=True)
class Publication:
    """When a version was published, and by whom."""

    time: str = about("In UTC, such as 2030-01-31T12:00:00Z.")
    key: str | None = about("The name of the API key that pushed it. Null if it was published in the folder itself.")


@dataclass(kw_only=True)
class Card:
    """What a model is and what it takes."""

    name: str = about("The model's name.")
    version: int = about("The version described.")
    digest: str = about("A hash of all files that decide the answers.")
    kind: str = about("The family of the model, such as svm, knn or linear.")
    task: Literal["classification", "regression", "novelty", "search"] = about("What it predicts.")
    description: str | None = about("From the model's settings file.")
    published: Publication | None = optional("Unless the version was copied in by hand.")
    classes: list[Label] | None = optional("A classifier's classes, sorted.")
    features: list[Feature] = about("In the order that an instance sent as an array has.")
    metadata: list[str] | None = optional("The columns that are kept with the training rows, if any are.")
    filterable: list[str] | None = optional("Those that your `where` may name, if the model can filter.")
    kernel: Kernel | None = optional("SVM and kernel regression: its kernel.")
    step_back: list[TargetStep] | None = optional("With a transformed target: the steps to a prediction, in order.")
    calibration: Calibration | None = optional("How its probabilities were fitted, if it is calibrated.")
    threshold: Threshold | None = optional("The cut that chooses between its two classes, if it was given one.")
    counts: Counts = about("Its sizes.")
    probabilities: bool = about("Whether replies have probabilities.")
    example: dict[str, Value | dict[str, Any]] | None = about("An instance that the model takes.")
    explain: bool = about("Whether explanations are allowed, by the model and by the key.")
    like: bool | None = optional("Only if this key may ask about stored rows with `like`, and then true.")
    withheld: list[Literal["predict", "explain", "examples"]] | None = optional("The rights that the key lacks.")
    redact: list[str] | Literal["*"] = about("Features and kept columns whose training values replies lack.")
    immutable: list[str] = about("Features that a counterfactual may not change.")
    counterfactual: dict[str, Any] | None = optional("Its own `directions`, `allowed` and `margin`, if it has any.")
    record: bool | None = optional("Only if its answers are recorded, and then true.")
    keep_days: int | None = optional("After how many days its records are deleted, if ever.")
    provenance: dict[str, Any] = about("What the file says about its origin.")


@dataclass(kw_only=True)
class SumsCard(Card):
    """A model that adds up terms."""

    link: str | None = optional("What turns a sum into a prediction or probabilities.")
