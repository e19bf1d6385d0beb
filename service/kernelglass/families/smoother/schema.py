"""What a smoother adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import Card
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import _about, _optional
from kernelglass.results.neighbors import Neighbor


@dataclass(kw_only=True)
class Others:
    """A smoother's rows that are not listed: prediction = sum(weight * label) + others.sum.

    Under redaction it holds all the rows.
    """

    count: int = _about("How many there are.")
    weight: float = _about("What their weights add up to.")
    sum: float = _about("What their weights times their labels add up to.")


@dataclass(kw_only=True)
class SmootherExplanation(Explanation):
    """A kernel smoother's answer."""

    neighbors: list[Neighbor] = _about("By the size of their weights.")
    others: Others = _about("The rows that `neighbors` leaves out.")


@dataclass(kw_only=True)
class SmootherCard(Card):
    """A kernel smoother."""

    bandwidth: float | None = _optional("The h in exp(-|a - b|^2 / (2 h^2)), in model space.")
    local_linear: bool | None = _optional("Whether it fits a plane instead of a mean.")


EXPLANATION = SmootherExplanation
CARD = SmootherCard
