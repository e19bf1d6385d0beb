"""What a linear model adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import SumsCard
from kernelglass.results.fields import Label, Value, about, optional
from kernelglass.results.sums import SumsExplanation


@dataclass(kw_only=True)
class LinearExplanation(SumsExplanation):
    """A linear model's answer."""


@dataclass(kw_only=True)
class ColumnWeight:
    """The coefficient of one column of model space."""

    name: str = about("The column's name. For a text, the word.")
    feature: str | None = about("The feature that it comes from; null if it mixes several.")
    value: float = about("The coefficient.")


@dataclass(kw_only=True)
class UnitWeight:
    """What one unit of a number adds, or what a category adds over the feature's first."""

    feature: str = about("The feature's name.")
    category: Value = optional("The category.")
    value: float = about("What it adds to the sum.")


@dataclass(kw_only=True)
class OwnUnits:
    """A sum in the user's own units, for instances without missing or unknown values."""

    intercept: float = about("The sum where every number is 0 and every category is the first.")
    terms: list[UnitWeight] = about("One for each number and for each category.")


@dataclass(kw_only=True)
class Coefficients:
    """Those of one sum of a linear model."""

    member: int | None = optional("Which of the model's estimators this is, where it holds several.")
    label: Label | None = about("The class that a larger sum favours; null in regression.")
    intercept: float = about("The constant, in model space.")
    complete: bool = about("Whether `columns` has every column, in order. A large model lists its largest.")
    columns: list[ColumnWeight] = about("In model space. Those of redacted features are left out.")
    units: OwnUnits | None = optional("Where every step is affine, and nothing is redacted.")


@dataclass(kw_only=True)
class LinearCard(SumsCard):
    """A linear model."""

    coefficients: list[Coefficients] | None = optional("One entry for each sum, if explanations are allowed.")


EXPLANATION = LinearExplanation
CARD = LinearCard
