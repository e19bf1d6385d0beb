"""What naive Bayes adds to replies and to the card."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.cards import SumsCard
from kernelglass.results.fields import Label, about, optional
from kernelglass.results.sums import SumsExplanation


@dataclass(kw_only=True)
class NaiveBayesExplanation(SumsExplanation):
    """A naive Bayes answer. A sum's intercept is the log prior, and its contributions are log-likelihoods.

    With two classes, both are the later class's less the earlier's. With more, a contribution is the class's
    less the average class's.
    """


@dataclass(kw_only=True)
class Distributions:
    """What one naive Bayes estimator has learnt. Each table has a row for each class."""

    classes: list[Label | None] = about("Those that it chooses from; null for the rest, in one-vs-rest.")
    columns: list[str] = about("The names of the columns of model space. For a text, the words.")
    features: list[str | None] = about("The feature that each column comes from; null if it mixes several.")
    log_priors: list[float] = about("All 0 in the complement variant, which uses no prior.")
    means: list[list[float]] | None = optional("In the Gaussian variant.")
    variances: list[list[float]] | None = optional("In the Gaussian variant.")
    log_likelihoods: list[list[float]] | None = optional("In the other variants: those of a count of 1.")


@dataclass(kw_only=True)
class NaiveBayesCard(SumsCard):
    """A naive Bayes classifier."""

    variant: Literal["gaussian", "multinomial", "complement", "bernoulli"] = about("How it models a column.")
    distributions: list[Distributions] | None = optional(
        "One for each member, if explanations are allowed, nothing is redacted, and they have at most 16,384 numbers."
    )


EXPLANATION = NaiveBayesExplanation
CARD = NaiveBayesCard
