"""What a smoother adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import Card
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import about, optional
from kernelglass.results.neighbors import Neighbor


@dataclass(kw_only=True)
class Others:
    """A smoother's rows that are not listed: prediction = sum(weight * label) + others.sum.

    Under redaction it holds all the rows.
    """

    count: int = about("How many there are.")
    weight: float = about("What their weights add up to.")
    sum: float = about("What their weights times their labels add up to.")


@dataclass(kw_only=True)
class SmootherExplanation(Explanation):
    """A kernel smoother's answer."""

    neighbors: list[Neighbor] = about("By the size of their weights.")
    others: Others = about("The rows that `neighbors` leaves out.")


@dataclass(kw_only=True)
class SmootherCard(Card):
    """A kernel smoother."""

    bandwidth: float | None = optional("The h in exp(-|a - b|^2 / (2 h^2)), in model space.")
    local_linear: bool | None = optional("Whether it fits a plane instead of a mean.")


EXPLANATION = SmootherExplanation
CARD = SmootherCard
