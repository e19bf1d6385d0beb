"""The replies as typed objects, with the JSON's own field names. A field that a reply leaves out is None."""

from dataclasses import dataclass, field
from typing import Any, Literal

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
    "Tie",
    "TreePath",
    "Value",
]

Label = str | int | float | bool
Value = str | int | float | bool | None


def _about(description: str, **options: Any) -> Any:
    """A field with the text that the OpenAPI document shows for it."""
    return field(metadata={"description": description}, **options)


def _optional(description: str) -> Any:
    return _about(description, default=None)


@dataclass(kw_only=True)
class Notice:
    """Something the caller should know about an answer that was still given."""

    code: str = _about("A stable name, such as imputed, unknown_category or out_of_range.")
    message: str = _about("The same in words.")
    feature: str | None = _optional("The feature or key concerned.")
    rows: list[int] = _about("Positions in the request, from 0.")


@dataclass(kw_only=True)
class SparseVector:
    """A vector that is very wide or has missing values, by its non-zero entries."""

    size: int = _about("The vector's full length.")
    indices: list[int] = _about("Positions of the non-zero entries, ascending.")
    values: list[float] = _about("Those entries.")
    missing: list[int] | None = _optional("Positions of the missing values, for a model that takes them itself.")


@dataclass(kw_only=True)
class Example:
    """A training example that took part in a decision."""

    training_row: int | None = _about("Its row in the training data, from 0; null where the file cannot say.")
    id: Value = _about("Its id in the attached training data.")
    label: Label | None = _about("Its class, or its target in regression; null where not known.")
    target: float | None = _optional("With a transformed target: `label` is transformed, and this is not.")
    features: dict[str, Value] | None = _optional(
        "Its values in the user's own units; null where not known. A graph is its node-link JSON as text."
    )
    maybe_imputed: dict[str, Value] | None = _optional(
        "Features shown as null because an imputer or a clipping scaler may have put this value there."
    )
    heaviest_terms: dict[str, list[str]] | None = _optional("For each text that is not known, its weightiest terms.")
    vector: list[float] | SparseVector | None = _optional("The example in model space.")


@dataclass(kw_only=True)
class Term(Example):
    """A support vector's line in the ledger."""

    alpha: float = _about("Its dual coefficient, above 0.")
    y: int = _about("+1 or -1: the side it pulls to.")
    kernel: float = _about("Its kernel value with the instance.")
    term: float = _about("alpha * y * kernel.")
    slack: float | None = _about("Its own hinge loss: 0 on the margin, up to 1 inside, above 1 when misclassified.")


@dataclass(kw_only=True)
class Remainder:
    """The terms of one sign that are not listed."""

    count: int = _about("How many there are.")
    sum: float = _about("What they add up to.")


@dataclass(kw_only=True)
class Rest:
    """The terms that are not listed."""

    positive: Remainder = _about("Those above 0.")
    negative: Remainder = _about("Those below 0.")


@dataclass(kw_only=True)
class Baseline:
    """What an absent feature's value is taken from."""

    source: Literal["request", "training", "support_vectors", "zero"] = _about(
        "Where its rows come from. zero is the origin of model space."
    )
    rows: int = _about("How many rows it has.")
    value: float = _about("The decision's mean value over them.")


@dataclass(kw_only=True)
class Attributions:
    """Each feature's part. For an SVM they add up to the decision's value less the baseline's."""

    method: Literal["shapley", "integrated_gradients", "distance_contrast"] = _about("How they were computed.")
    exact: bool = _about("Whether they are Shapley values, exact up to rounding.")
    space: Literal["input", "model"] = _about("Whether all keys are features, or some are words or mixed columns.")
    baseline: Baseline | None = _about("What the instance is compared with; null for kNN.")
    rival: Label | None = _optional("kNN: the class that the prediction is contrasted with.")
    values: dict[str, float] = _about("By feature. Above 0 favours `positive`; for kNN, the prediction.")


@dataclass(kw_only=True)
class Change:
    """One feature that a counterfactual changes. In Python, `from` is spelled `from_`."""

    feature: str = _about("Its name.")
    from_: Value = _about("The instance's value.")
    to: Value = _about("The counterfactual's value.")


@dataclass(kw_only=True)
class Counterfactual:
    """A nearby instance that was verified to get another label. Unless `exact`, a nearer one may exist."""

    found: bool = _about("Unless `exact`, false does not mean that there is none.")
    prediction: Label | None = _about("Its label.")
    instance: dict[str, Value] | None = _about("The whole instance, ready to send.")
    changes: list[Change] = _about("Where it differs.")
    exact: bool | None = _optional("True if every leaf of a tree was considered, so that none is nearer.")


@dataclass(kw_only=True)
class Robustness:
    """No point nearer than the radius, in model space, gets another label."""

    radius: float | None = _about("The proven distance; null if unbounded.")
    unbounded: bool = _about("No point at all gets another label.")
    norm: str = _about("The norm that the radius is measured in, such as l2.")
    method: str = _about("The bound that proves it.")


@dataclass(kw_only=True)
class Novelty:
    """How unlike the training data the instance is."""

    p_value: float = _about("The share of training rows that lie at least as far from the others.")
    distance: float = _about("The mean distance to the five nearest training rows, in model space.")


@dataclass(kw_only=True)
class Pattern:
    """A substring, a fragment of a tree, or a neighbourhood or path in a graph."""

    pattern: str = _about("It in writing.")
    value: float = _about("What all its occurrences in the instance add to the decision's value.")


@dataclass(kw_only=True)
class Decision:
    """One SVM's ledger: value = intercept + sum(terms) + rest.positive.sum + rest.negative.sum."""

    member: int | None = _optional("Which of the model's SVMs this is, from 0, where it holds several.")
    negative: Label | None = _about("The class that a value below 0 stands for; null for the rest, in one-vs-rest.")
    positive: Label | None = _about("The class that a value above 0 stands for: the later of the two.")
    winner: Label | None = _about("The class that this decision favours.")
    value: float = _about("The decision value: the functional margin, signed.")
    intercept: float = _about("The constant b.")
    geometric_margin: float | None = _optional("value / |w|: a distance in the kernel's feature space.")
    terms: list[Term] = _about("The largest terms of each sign, by size descending.")
    rest: Rest = _about("All other terms, summed by sign.")
    coverage: float = _about("The listed terms' share of the absolute sum.")
    attributions: Attributions | None = _optional("The value, split by feature.")
    shares: list[float] | None = _optional(
        "value - intercept, split among a string's letters, a tree's nodes in preorder, or a graph's nodes."
    )
    patterns: list[Pattern] | None = _optional("The weightiest patterns of a string, tree or graph.")
    vector: list[float] | SparseVector | None = _optional("The instance, where this SVM has a model space of its own.")


@dataclass(kw_only=True)
class Contribution:
    """What one feature, word or combination of features adds to a sum."""

    features: list[str] = _about("Those that it depends on. Empty for a column that mixes several.")
    word: str | None = _optional("In a text: the word or n-gram.")
    column: str | None = _optional("The name of a column of model space that mixes several features.")
    value: float = _about("What it adds.")


@dataclass(kw_only=True)
class Sum:
    """One sum of a linear or additive model: value = intercept + contributions + rest."""

    member: int | None = _optional("Which of the model's estimators this is, from 0, where it holds several.")
    label: Label | None = _about("The class that a larger value favours; null in regression.")
    value: float = _about("The sum, before the link.")
    intercept: float = _about("The constant.")
    link: str = _about("What turns it into a prediction or probabilities, such as identity, logistic, softmax or log.")
    contributions: list[Contribution] = _about("The largest of each sign, by size descending.")
    rest: Rest = _about("All other contributions, summed by sign.")
    attributions: Attributions | None = _optional("The value less the baseline's, split by feature.")
    vector: list[float] | SparseVector | None = _optional("The instance, where it has a model space of its own.")


@dataclass(kw_only=True)
class Neighbor(Example):
    """A training example that voted."""

    member: int | None = _optional("Inside calibration or one-vs-rest: the ballot that it voted in.")
    distance: float = _about("Its distance from the instance, in model space.")
    weight: float = _about("Its share of the vote. Each member's sum to 1. A local linear one may be negative.")
    distance_by_feature: dict[str, float] | None = _optional("With attributions: the parts of distance^p.")


@dataclass(kw_only=True)
class Others:
    """A smoother's rows that are not listed: prediction = sum(weight * label) + others.sum."""

    count: int = _about("How many there are.")
    weight: float = _about("What their weights add up to.")
    sum: float = _about("What their weights times their labels add up to.")


@dataclass(kw_only=True)
class Tie:
    """Whether a tie had to be broken."""

    distance: bool = _about("Another row was as near as the last neighbour; the lowest training row was taken.")
    vote: bool = _about("Classes had equal votes; the first in `classes` was taken.")


@dataclass(kw_only=True)
class Ballot:
    """The vote of one kNN model inside calibration or one-vs-rest."""

    member: int = _about("Which of the model's members this is, from 0.")
    classes: list[Label | None] = _about("Those that it chooses from; null for the rest, in one-vs-rest.")
    shares: list[float] = _about("Its neighbours' weights, added up for each of these classes.")
    tie: Tie = _about("The ties in this vote.")
    vector: list[float] | SparseVector | None = _optional("The instance, where it has a model space of its own.")


@dataclass(kw_only=True)
class Branch:
    """A node of a tree."""

    node: int = _about("scikit-learn's number for it. The root is 0.")
    rows: int = _about("How many training rows reached it.")
    prediction: Label | None = _about("The answer if the tree ended here; null for the rest, in one-vs-rest.")
    leaf: bool = _about("Whether the tree ends here.")
    children: list[int] | None = _optional("On the card: its left and right child, if they are in the outline.")


@dataclass(kw_only=True)
class Split:
    """A test as the tree makes it: a vector goes left if its value, rounded to float32, is at most the threshold."""

    column: int = _about("The position in the vector.")
    threshold: float = _about("In model space.")
    missing_left: bool = _about("Whether a missing value goes left.")


@dataclass(kw_only=True)
class PathStep:
    """A test that the instance passed on its way through a tree."""

    feature: str = _about("What was tested: a feature, or a column that mixes several.")
    column: str | None = _optional("If the test cannot be put in the user's units: the column that it is about.")
    test: Literal["<=", ">", "in", "not in", "missing", "not missing"] = _about("It is true of `value`.")
    threshold: float | None = _optional("For <= and >; null where redacted.")
    categories: list[Value] | None = _optional("For in and not in; null where redacted.")
    like: Literal["<=", ">", "in", "not in"] | None = _optional("For missing: the test of the values that go its way.")
    value: Value = _about("The instance's own.")
    rows: int = _about("How many training rows met this test, on either side.")
    node: int = _about("scikit-learn's number for the split.")
    left: bool = _about("Whether the instance went to the left child.")
    other: Branch = _about("The child that it did not go to.")
    split: Split | None = _optional("With vectors: the test in model space.")


@dataclass(kw_only=True)
class Leaf:
    """Where a path ends."""

    node: int = _about("scikit-learn's number for it.")
    rows: int = _about("How many training rows reached it.")
    shares: list[float] | None = _optional("Each class's share of those rows, by their weights.")
    value: float | None = _optional("In regression: its answer.")
    attached_rows: int | None = _optional("How many rows of the attached data reach it.")
    examples: list[Example] | None = _optional("The first `top` of those.")


@dataclass(kw_only=True)
class TreePath:
    """The working of one tree inside calibration or one-vs-rest."""

    member: int = _about("Which of the model's members this is, from 0.")
    classes: list[Label | None] = _about("Those of the leaf's shares; null for the rest, in one-vs-rest.")
    positive: Label = _about("The class whose share the attributions explain.")
    path: list[PathStep] = _about("From the root.")
    leaf: Leaf = _about("Where it ends.")
    attributions: Attributions | None = _optional("That share, split by feature.")
    vector: list[float] | SparseVector | None = _optional("The instance, if the tree has its own model space.")


@dataclass(kw_only=True)
class StepValue:
    """One step on the way back from a transformed target."""

    name: str = _about("As in the card's `step_back`, which has its parameters.")
    value: float = _about("The number after this step.")


@dataclass(kw_only=True)
class StepBack:
    """From the transformed units, which the working is in, to the prediction."""

    value: float = _about("What the working comes to.")
    steps: list[StepValue] = _about("In order. The last one's value is the prediction.")


@dataclass(kw_only=True)
class Explanation:
    """How one instance got its answer."""

    prediction: Label = _about("Always equal to /predict's.")
    summary: str = _about("A plain sentence made from the numbers.")
    probabilities: list[float] | None = _optional("In the order of `classes`, where the model has them.")
    vector: list[float] | SparseVector | None = _optional("The instance in model space.")
    structure: str | dict[str, Any] | None = _optional(
        "With features: the string, tree or graph as it was read. SMILES comes back as a node-link graph."
    )
    decided_by: Literal["votes", "score", "probability"] | None = _optional("SVMs and ensembles: what chose it.")
    votes: list[int] | None = _optional("SVM: pairs won, in the order of `classes`.")
    decisions: list[Decision] | None = _optional("SVM and kernel regression: the ledgers, tightest first.")
    sums: list[Sum] | None = _optional("Linear and additive: the predicted class's sum, then its rivals'.")
    neighbors: list[Neighbor] | None = _optional("kNN: nearest first. Smoother: by the size of their weights.")
    others: Others | None = _optional("Smoother: the rows that `neighbors` leaves out.")
    ballots: list[Ballot] | None = _optional("kNN inside calibration or one-vs-rest: each member's vote.")
    tie: Tie | None = _optional("kNN: the ties that were broken.")
    path: list[PathStep] | None = _optional("Tree: the tests that the instance passed, from the root.")
    leaf: Leaf | None = _optional("Tree: where the path ends.")
    trees: list[TreePath] | None = _optional("Trees inside calibration or one-vs-rest: each member's path.")
    attributions: Attributions | None = _optional(
        "kNN: what sets the rival class farther away. Tree and smoother: the answer's probability or value, by feature."
    )
    step_back: StepBack | None = _optional("With a transformed target: from the working to the prediction.")
    counterfactual: Counterfactual | None = _optional("What would change the label.")
    robustness: Robustness | None = _optional("How far the instance can move without changing it.")
    std: float | None = _optional("Gaussian process: the standard deviation of the prediction.")
    novelty: Novelty | None = _optional("How familiar the instance is.")


@dataclass(kw_only=True)
class Reply:
    model: str = _about("The model's name.")
    version: int = _about("The version that answered.")
    digest: str = _about("A hash of all files that decide the answers.")
    warnings: list[Notice] = _about("One entry for each code and feature.")
    classes: list[Label] | None = _optional("A classifier's classes, sorted.")


@dataclass(kw_only=True)
class PredictResult(Reply):
    """The reply of /predict."""

    predictions: list[Label] = _about("One for each instance. Novelty labels are 1 (inlier) and -1.")
    scores: list[float] | list[list[float]] | None = _optional("As scikit-learn's default decision_function.")
    probabilities: list[list[float]] | None = _optional("In the order of `classes`.")
    std: list[float] | None = _optional("Gaussian process, if `include` asks: each prediction's standard deviation.")


@dataclass(kw_only=True)
class ExplainResult(Reply):
    """The reply of /explain."""

    kind: str = _about("The family of the model, such as svm, knn or linear.")
    explanations: list[Explanation] = _about("One for each instance.")
