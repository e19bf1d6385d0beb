"""What an additive model adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.families.linear.schema import Coefficients
from kernelglass.results.cards import SumsCard
from kernelglass.results.fields import Label, Value, about, optional
from kernelglass.results.sums import SumsExplanation


@dataclass(kw_only=True)
class AdditiveExplanation(SumsExplanation):
    """An additive model's answer."""


@dataclass(kw_only=True)
class Shape:
    """What a term adds at some values of its features."""

    at: list[list[Value]] = about("For each feature, some values in the user's units; null is a missing value.")
    values: list[float] = about("One for each combination of those, with the last feature changing fastest.")


@dataclass(kw_only=True)
class AdditiveTerm:
    """What one feature, or a combination of features, adds to one sum of an additive model."""

    member: int | None = optional("Which of the model's estimators this is, where it holds several.")
    label: Label | None = about("The class that a larger sum favours; null in regression.")
    features: list[str] = about("Those that it depends on.")
    shape: Shape | None = about("null for more than two features, a redacted one, or one without a known range.")


@dataclass(kw_only=True)
class AdditiveCard(SumsCard):
    """An additive model."""

    terms: list[AdditiveTerm] | None = optional("Each term of each sum, if explanations are allowed.")
    coefficients: list[Coefficients] | None = optional("Of a linear model behind splines: one entry for each sum.")


EXPLANATION = AdditiveExplanation
CARD = AdditiveCard
