"""What a nearest-neighbour model adds to replies and to the card."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.cards import Card
from kernelglass.results.examples import SparseVector
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import Label, about, optional
from kernelglass.results.neighbors import Neighbor


@dataclass(kw_only=True)
class Tie:
    """Whether a tie had to be broken."""

    distance: bool = about("Another row was as near as the last neighbour; the lowest training row was taken.")
    vote: bool = about("Classes had equal votes; the first in `classes` was taken. Never under a threshold.")


@dataclass(kw_only=True)
class Ballot:
    """The vote of one kNN model inside calibration or one-vs-rest."""

    member: int = about("Which of the model's members this is, from 0.")
    classes: list[Label | None] = about("Those that it chooses from; null for the rest, in one-vs-rest.")
    shares: list[float] | None = about("Its neighbours' weights, added up by class; null where those are.")
    tie: Tie = about("The ties in this vote.")
    vector: list[float | None] | SparseVector | None = optional("The instance, where it has a model space of its own.")


@dataclass(kw_only=True)
class KnnExplanation(Explanation):
    """A nearest-neighbour model's answer."""

    neighbors: list[Neighbor] = about("Nearest first.")
    looked_at: int | None = optional("With an index: how many rows were measured to find the neighbours.")
    filtered: bool | None = optional("True where a filter left fewer than k rows, or no use for the card's index.")
    ballots: list[Ballot] | None = optional("kNN inside calibration or one-vs-rest: each member's vote.")
    tie: Tie | None = optional("The ties that were broken.")


@dataclass(kw_only=True)
class Metric:
    """A kNN model's distance, with the parameters that it has."""

    name: str = about("minkowski, chebyshev, cosine, hamming, or kernel: the distance that the card's kernel gives.")
    p: float | None = optional("minkowski: the power in (sum w |a - b|^p)^(1/p). 2 is Euclidean, 1 Manhattan.")
    weights: list[float] | None = optional("minkowski: w for each column of the model space. Default: 1.")


@dataclass(kw_only=True)
class NeighborIndex:
    """An index that finds most of the true neighbours, for less work."""

    method: Literal["hnsw", "lsh"] = about("A graph of near rows, or locality-sensitive hashing.")
    recall: float = about("The share of the true k nearest that it found for left-out rows.")
    tested_rows: int = about("How many those were.")
    bits: int | None = optional("lsh: the length of a row's code.")
    looked_at: int = about("How many rows a search for the card's k measures.")


@dataclass(kw_only=True)
class Voter:
    """One of several kNN models that decide together."""

    metric: Metric = about("Its distance.")
    weights: str = about("uniform or distance.")
    k: int | None = optional("How many neighbours vote.")
    radius: float | None = optional("All rows within this distance vote.")


@dataclass(kw_only=True)
class KnnCard(Card):
    """A nearest-neighbour model."""

    metric: Metric | None = optional("Its distance.")
    k: int | None = optional("How many neighbours vote. Search: how many it finds, unless a request says.")
    index: NeighborIndex | None = optional("Its index. Without one the search is exact.")
    radius: float | None = optional("Radius neighbours: all rows within this distance vote.")
    weights: str | None = optional("uniform or distance.")
    members: list[Voter] | None = optional("Several kNN models: each one. The fields above are the first's.")


EXPLANATION = KnnExplanation
CARD = KnnCard
