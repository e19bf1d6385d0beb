"""The working of models that add up terms: ledgers of kernel terms, and linear and additive sums."""

from dataclasses import dataclass

from kernelglass.results.attributions import Attributions
from kernelglass.results.examples import Example, SparseVector
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import Label, about, optional


@dataclass(kw_only=True)
class Term(Example):
    """A support vector's line in the ledger. Under redaction its numbers are null, and `rest` holds its term."""

    alpha: float | None = about("Its dual coefficient, above 0.")
    y: int = about("+1 or -1: the side it pulls to.")
    kernel: float | None = about("Its kernel value with the instance.")
    term: float | None = about("alpha * y * kernel.")
    slack: float | None = about("Its own hinge loss: 0 on the margin, up to 1 inside, above 1 when misclassified.")


@dataclass(kw_only=True)
class Remainder:
    """The terms of one sign that are not listed."""

    count: int = about("How many there are.")
    sum: float = about("What they add up to.")


@dataclass(kw_only=True)
class Rest:
    """The terms that are not listed. Under redaction a ledger has all its terms as one sum, on that sum's side."""

    positive: Remainder = about("Those above 0.")
    negative: Remainder = about("Those below 0.")


@dataclass(kw_only=True)
class Pattern:
    """A substring, a fragment of a tree, or a neighbourhood or path in a graph."""

    pattern: str = about("It in writing.")
    value: float = about("What all its occurrences in the instance add to the decision's value.")


@dataclass(kw_only=True)
class Decision:
    """One SVM's ledger: value = intercept + sum(terms) + rest.positive.sum + rest.negative.sum."""

    member: int | None = optional("Which of the model's SVMs this is, from 0, where it holds several.")
    negative: Label | None = about("The class that a value below 0 stands for; null for the rest, in one-vs-rest.")
    positive: Label | None = about("The class that a value above 0 stands for: the later of the two.")
    winner: Label | None = about("By the value's sign; under a threshold or a calibration, the prediction's side.")
    value: float = about("The decision value: the functional margin, signed.")
    turns_at: float | None = optional("The value at which a threshold or a calibration turns the label.")
    reversed: bool | None = optional("True if a calibration gives the later class to the values below `turns_at`.")
    intercept: float = about("The constant b.")
    geometric_margin: float | None = optional("value / |w|: a distance in the kernel's feature space.")
    terms: list[Term] = about("The largest terms of each sign, by size descending.")
    rest: Rest = about("All other terms, summed by sign.")
    coverage: float | None = about("The listed terms' share of the absolute sum; null under redaction.")
    attributions: Attributions | None = optional("The value, split by feature.")
    shares: list[float] | None = optional(
        "value - intercept, split among a string's letters, a tree's nodes in preorder, or a graph's nodes."
    )
    patterns: list[Pattern] | None = optional("The weightiest patterns of a string, tree or graph.")
    vector: list[float] | SparseVector | None = optional("The instance, where this SVM has a model space of its own.")


@dataclass(kw_only=True)
class Contribution:
    """What one feature, word or combination of features adds to a sum."""

    features: list[str] = about("Those that it depends on. Empty for a column that mixes several.")
    word: str | None = optional("In a text: the word or n-gram.")
    absent: bool | None = optional("True if the text lacks that word, so that it is its absence that counts.")
    column: str | None = optional("The name of a column of model space that mixes several features.")
    value: float = about("What it adds.")


@dataclass(kw_only=True)
class Sum:
    """One sum of terms: value = intercept + contributions + rest."""

    member: int | None = optional("Which of the model's estimators this is, from 0, where it holds several.")
    label: Label | None = about("The class that a larger value favours; null in regression.")
    value: float = about("The sum, before the link.")
    turns_at: float | None = optional("The value at which a threshold or a calibration turns the label.")
    reversed: bool | None = optional("True if a calibration gives the later class to the values below `turns_at`.")
    intercept: float = about("The constant.")
    link: str = about("What turns it into a prediction or probabilities, such as identity, logistic, softmax or log.")
    contributions: list[Contribution] = about("The largest of each sign, by size descending.")
    rest: Rest = about("All other contributions, summed by sign.")
    attributions: Attributions | None = optional("The value less the baseline's, split by feature.")
    vector: list[float] | SparseVector | None = optional("The instance, where it has a model space of its own.")


@dataclass(kw_only=True)
class LedgerExplanation(Explanation):
    """An answer that is a sum of kernel terms."""

    decisions: list[Decision] = about("The ledgers, tightest first.")


@dataclass(kw_only=True)
class SumsExplanation(Explanation):
    """An answer that is a sum of the features' terms."""

    sums: list[Sum] = about("The predicted class's sum, then its rivals'.")
