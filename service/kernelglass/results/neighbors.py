"""The working of nearest neighbours and smoothers."""

from dataclasses import dataclass

from kernelglass.results.examples import Example, SparseVector
from kernelglass.results.fields import Label, _about, _optional


@dataclass(kw_only=True)
class Neighbor(Example):
    """A training example that voted, or that a search found."""

    member: int | None = _optional("Inside calibration or one-vs-rest: the ballot that it voted in.")
    distance: float | None = _about("Its distance from the instance, in model space; null under redaction.")
    weight: float | None = _about(
        "Its share of the vote. Each member's sum to 1. A local linear one may be negative. "
        "Under redaction it is null, unless all have an equal say."
    )
    distance_by_feature: dict[str, float] | None = _optional("With attributions: the parts of distance^p.")
    absent: list[str] | None = _optional("The keys of `distance_by_feature` that are words which the instance lacks.")


@dataclass(kw_only=True)
class Others:
    """A smoother's rows that are not listed: prediction = sum(weight * label) + others.sum.

    Under redaction it holds all the rows.
    """

    count: int = _about("How many there are.")
    weight: float = _about("What their weights add up to.")
    sum: float = _about("What their weights times their labels add up to.")


@dataclass(kw_only=True)
class Tie:
    """Whether a tie had to be broken."""

    distance: bool = _about("Another row was as near as the last neighbour; the lowest training row was taken.")
    vote: bool = _about("Classes had equal votes; the first in `classes` was taken. Never under a threshold.")


@dataclass(kw_only=True)
class Ballot:
    """The vote of one kNN model inside calibration or one-vs-rest."""

    member: int = _about("Which of the model's members this is, from 0.")
    classes: list[Label | None] = _about("Those that it chooses from; null for the rest, in one-vs-rest.")
    shares: list[float] | None = _about("Its neighbours' weights, added up by class; null where those are.")
    tie: Tie = _about("The ties in this vote.")
    vector: list[float] | SparseVector | None = _optional("The instance, where it has a model space of its own.")
