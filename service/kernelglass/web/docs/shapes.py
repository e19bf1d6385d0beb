"""The replies that exist only over HTTP, described for the OpenAPI document. Tests hold real replies to them."""

from dataclasses import dataclass
from typing import Any, Literal

from kernelglass.results import Branch, Label, Value
from kernelglass.results.explanation import Threshold
from kernelglass.results.fields import _about, _optional


@dataclass(kw_only=True)
class Feature:
    """One input of a model."""

    name: str = _about("Its key in an instance.")
    type: Literal["number", "category", "text", "unused", "string", "tree", "graph"] = _about(
        "What to send. An unused one may be left out."
    )
    nullable: bool = _about("Whether the model can take null for it.")
    alias: str | None = _optional("Another key that an instance may use: its name in an MLflow signature.")
    categories: list[Value] | None = _optional("The categories seen in training; null where redacted.")
    range: list[float] | None = _optional("The lowest and highest value that the model knows; null where not known.")
    usual: list[float] | None = _optional("Where no row is known: two deviations each way from a scaler's centre.")
    whole: bool | None = _optional("Whether all known values are whole numbers.")


@dataclass(kw_only=True)
class Kernel:
    """A kernel K(a, b), with the parameters that it has."""

    name: str = _about(
        "linear, poly, rbf, sigmoid, cosine, chi2, laplacian, or one of kernel regression or of structures."
    )
    gamma: float | None = _optional("The factor of a.b or of the distance. Not for linear and cosine.")
    coef0: float | None = _optional("poly and sigmoid: what is added to gamma a.b. dot_product: to a.b.")
    degree: int | None = _optional("poly: the power. weighted_degree: the longest window.")
    normalize: bool | None = _optional("Strings, trees and graphs: whether K is divided by sqrt(K(a, a) K(b, b)).")
    length: int | None = _optional("spectrum, mismatch and subsequence: the letters in a pattern.")
    mismatches: int | None = _optional("mismatch: how many letters may differ.")
    alphabet: str | None = _optional("mismatch: the letters that it knows. Left out where redacted.")
    decay: float | None = _optional("subsequence and trees: the factor for each letter spanned, or each production.")
    rounds: int | None = _optional("weisfeiler_lehman: how many times the nodes are coloured anew.")
    kernels: list[dict[str, Any]] | None = _optional("sum and product: the kernels that it combines, each like this.")
    length_scales: list[float] | None = _optional(
        "Gaussian process: what the columns are divided by; one, or one each."
    )
    nu: float | None = _optional("matern: its smoothness.")
    alpha: float | None = _optional("rational_quadratic: its power.")
    value: float | None = _optional("constant: its value.")
    noise: float | None = _optional("white: the variance that it adds to a point's own.")


@dataclass(kw_only=True)
class Metric:
    """A kNN model's distance, with the parameters that it has."""

    name: str = _about("minkowski, chebyshev, cosine, hamming, or kernel: the distance that the card's kernel gives.")
    p: float | None = _optional("minkowski: the power in (sum w |a - b|^p)^(1/p). 2 is Euclidean, 1 Manhattan.")
    weights: list[float] | None = _optional("minkowski: w for each column of the model space. Default: 1.")


@dataclass(kw_only=True)
class HashedIndex:
    """An index that finds most of the true neighbours, for less work."""

    method: Literal["lsh"] = _about("Locality-sensitive hashing.")
    recall: float = _about("The share of the true k nearest that it found for left-out rows.")
    tested_rows: int = _about("How many those were.")
    bits: int = _about("The length of a row's code.")
    looked_at: int = _about("How many rows a search for the card's k measures.")


@dataclass(kw_only=True)
class Voter:
    """One of several kNN models that decide together."""

    metric: Metric = _about("Its distance.")
    weights: str = _about("uniform or distance.")
    k: int | None = _optional("How many neighbours vote.")
    radius: float | None = _optional("All rows within this distance vote.")


@dataclass(kw_only=True)
class Calibration:
    """With a slope, the later class's probability is logistic(slope * value + offset)."""

    method: str = _about("sigmoid, isotonic or temperature.")
    folds: int = _about("How many calibrated estimators are averaged.")
    slope: float | None = _optional("Where one sigmoid takes one decision or sum.")
    offset: float | None = _optional("Where there is a slope.")


@dataclass(kw_only=True)
class TargetStep:
    """One step from a transformed target back to the user's units, with the parameters that it has."""

    name: str = _about("rescale, inverse_box_cox, inverse_yeo_johnson, quantile, identity, or a NumPy function.")
    scale: float | None = _optional("rescale: the factor.")
    shift: float | None = _optional("rescale: what is then added.")
    exponent: float | None = _optional("Box-Cox and Yeo-Johnson: lambda.")
    distribution: str | None = _optional("quantile: uniform or normal.")
    levels: list[float] | None = _optional("quantile: shares of the training targets. Left out where redacted.")
    quantiles: list[float] | None = _optional("quantile: the target at each level. Left out where redacted.")


@dataclass(kw_only=True)
class ColumnWeight:
    """The coefficient of one column of model space."""

    name: str = _about("The column's name. For a text, the word.")
    feature: str | None = _about("The feature that it comes from; null if it mixes several.")
    value: float = _about("The coefficient.")


@dataclass(kw_only=True)
class UnitWeight:
    """What one unit of a number adds, or what a category adds over the feature's first."""

    feature: str = _about("The feature's name.")
    category: Value = _optional("The category.")
    value: float = _about("What it adds to the sum.")


@dataclass(kw_only=True)
class OwnUnits:
    """A sum in the user's own units, for instances without missing or unknown values."""

    intercept: float = _about("The sum where every number is 0 and every category is the first.")
    terms: list[UnitWeight] = _about("One for each number and for each category.")


@dataclass(kw_only=True)
class Coefficients:
    """Those of one sum of a linear model."""

    member: int | None = _optional("Which of the model's estimators this is, where it holds several.")
    label: Label | None = _about("The class that a larger sum favours; null in regression.")
    intercept: float = _about("The constant, in model space.")
    complete: bool = _about("Whether `columns` has every column, in order. A large model lists its largest.")
    columns: list[ColumnWeight] = _about("In model space. Those of redacted features are left out.")
    units: OwnUnits | None = _optional("Where every step is affine, and nothing is redacted.")


@dataclass(kw_only=True)
class Shape:
    """What a term adds at some values of its features."""

    at: list[list[Value]] = _about("For each feature, some values in the user's units; null is a missing value.")
    values: list[float] = _about("One for each combination of those, with the last feature changing fastest.")


@dataclass(kw_only=True)
class AdditiveTerm:
    """What one feature, or a combination of features, adds to one sum of an additive model."""

    member: int | None = _optional("Which of the model's estimators this is, where it holds several.")
    label: Label | None = _about("The class that a larger sum favours; null in regression.")
    features: list[str] = _about("Those that it depends on.")
    shape: Shape | None = _about("null for more than two features, a redacted one, or one without a known range.")


@dataclass(kw_only=True)
class Counts:
    """A model's sizes. Those of several members are added up."""

    features: int = _about("The features of an instance.")
    dimensions: int = _about("The columns of the model space, after preprocessing; 1 for a string, tree or graph.")
    support_vectors: int | None = _optional("SVM: the training examples that it keeps.")
    decisions: int | None = _optional("SVM: its decision functions, one for each pair of classes.")
    members: int | None = _optional("How many estimators it holds, if several.")
    training_rows: int | None = _optional("kNN, kernel regression and smoother: the rows that it keeps.")
    leaves: int | None = _optional("Tree: its leaves.")
    attached_rows: int | None = _optional("The rows of attached training data.")


@dataclass(kw_only=True)
class Card:
    """What a model is and what it takes."""

    name: str = _about("The model's name.")
    version: int = _about("The version described.")
    digest: str = _about("A hash of all files that decide the answers.")
    kind: str = _about("The family of the model, such as svm, knn or linear.")
    task: Literal["classification", "regression", "novelty", "search"] = _about("What it predicts.")
    description: str | None = _about("From the model's settings file.")
    classes: list[Label] | None = _optional("A classifier's classes, sorted.")
    features: list[Feature] = _about("In the order that an instance sent as an array has.")
    kernel: Kernel | None = _optional("SVM and kernel regression: its kernel.")
    kernels: list[Kernel] | None = _optional("Several SVMs: each member's kernel. `kernel` is the first.")
    metric: Metric | None = _optional("kNN: its distance.")
    k: int | None = _optional("kNN: how many neighbours vote. Search: how many it finds, unless a request says.")
    index: HashedIndex | None = _optional("kNN: its hashed index. Without one the search is exact.")
    radius: float | None = _optional("Radius neighbours: all rows within this distance vote.")
    weights: str | None = _optional("kNN: uniform or distance.")
    members: list[Voter] | None = _optional("Several kNN models: each one. The fields above are the first's.")
    bandwidth: float | None = _optional("Smoother: h in exp(-|a - b|^2 / (2 h^2)), in model space.")
    local_linear: bool | None = _optional("Smoother: whether it fits a plane instead of a mean.")
    std: bool | None = _optional("Kernel regression: whether `include` can ask for std.")
    link: str | None = _optional("Linear and additive: what turns a sum into a prediction or probabilities.")
    coefficients: list[Coefficients] | None = _optional("Linear: one entry for each sum, if explanations are allowed.")
    depth: int | None = _optional("Tree: the tests on its longest path.")
    outline: list[Branch] | None = _optional("A single tree: its 31 busiest splits and their children.")
    terms: list[AdditiveTerm] | None = _optional("Additive: each term of each sum, if explanations are allowed.")
    step_back: list[TargetStep] | None = _optional("With a transformed target: the steps to a prediction, in order.")
    calibration: Calibration | None = _optional("How its probabilities were fitted, if it is calibrated.")
    threshold: Threshold | None = _optional("The cut that chooses between its two classes, if it was given one.")
    counts: Counts = _about("Its sizes.")
    probabilities: bool = _about("Whether replies have probabilities.")
    w: list[float] | list[list[float]] | None = _optional("Linear SVM: the weights in model space, by decision.")
    margin_width: float | list[float | None] | None = _optional("Linear SVM: 2 / |w|, by decision.")
    example: dict[str, Value | dict[str, Any]] | None = _about("An instance that the model takes.")
    explain: bool = _about("Whether explanations are allowed.")
    redact: list[str] | Literal["*"] = _about("Features whose training values are kept out of replies.")
    immutable: list[str] = _about("Features that a counterfactual may not change.")
    counterfactual: dict[str, Any] | None = _optional("Its own `directions`, `allowed` and `margin`, if it has any.")
    provenance: dict[str, Any] = _about("What the file says about its origin.")


@dataclass(kw_only=True)
class VersionState:
    """One version of a model."""

    version: int = _about("Its number.")
    state: Literal["loading", "ready", "failed"] = _about("Whether it can answer.")
    digest: str | None = _optional("If it is ready: the digest of the copy that answers, as on its card.")
    error: str | None = _optional(
        "What is wrong with its file or settings. If it is still ready, its last good copy serves."
    )
    waiting: str | None = _optional("What its files wait for before they serve, or before it becomes the default.")
    warnings: list[str] | None = _optional("Where its settings do not have the effect that they seem to.")


@dataclass(kw_only=True)
class ModelState:
    """One model of the registry."""

    name: str = _about("Its name.")
    default_version: int | None = _about("The version for requests that name none.")
    versions: list[VersionState] = _about("All its versions.")


@dataclass(kw_only=True)
class Listing:
    """The registry."""

    models: list[ModelState] = _about("Every model found, whether or not it serves.")


@dataclass(kw_only=True)
class Health:
    """A passed health check."""

    status: Literal["alive", "ready"] = _about("The check that passed.")


@dataclass(kw_only=True)
class Index:
    """What this server is."""

    status: Literal["alive"] = _about("Always alive.")
    name: str = _about("kernelglass.")
    version: str = _about("The release of kernelglass.")
    links: dict[str, str] = _about("Paths to go to next.")


@dataclass(kw_only=True)
class Fault:
    """One thing wrong with a request."""

    row: int | None = _about("The instance's position in the request, from 0.")
    feature: str | None = _about("The feature or option concerned.")
    message: str = _about("What is wrong and what to do.")
    line: int | None = _optional("In a CSV body: the line, from 1.")
    column: int | None = _optional("In a CSV body: the column, from 1.")


@dataclass(kw_only=True)
class Problem:
    """A refusal, as in RFC 9457."""

    status: int = _about("The HTTP status.")
    title: str = _about("The status in words.")
    detail: str = _about("What is wrong, where, and what to do.")
    code: str = _about("A stable name, such as invalid_input or model_not_found.")
    errors: list[Fault] | None = _optional("For invalid input: the faults, at most 100.")
    max_rows: int | None = _optional("For a request that is too large: how many of its first rows fit, if known.")
