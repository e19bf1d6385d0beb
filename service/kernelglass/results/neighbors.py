"""The working of nearest neighbours and smoothers."""

from dataclasses import dataclass

from kernelglass.results.examples import Example
from kernelglass.results.fields import about, optional


@dataclass(kw_only=True)
class Neighbor(Example):
    """A training example that voted, or that a search found."""

    member: int | None = optional("Inside calibration or one-vs-rest: the ballot that it voted in.")
    distance: float | None = about("Its distance from the instance, in model space; null under redaction.")
    weight: float | None = about(
        "Its share of the vote. Each member's sum to 1. A local linear one may be negative. "
        "Under redaction it is null, unless all have an equal say."
    )
    distance_by_feature: dict[str, float] | None = optional("With attributions: the parts of distance^p.")
    absent: list[str] | None = optional("The keys of `distance_by_feature` that are words which the instance lacks.")
