"""What a decision tree adds to replies and to the card."""

from dataclasses import dataclass
from typing import Literal

from kernelglass.results.attributions import Attributions
from kernelglass.results.cards import Card, Counts
from kernelglass.results.examples import Example, SparseVector
from kernelglass.results.explanation import Explanation
from kernelglass.results.fields import Label, Value, about, optional


@dataclass(kw_only=True)
class Branch:
    """A node of a tree."""

    node: int = about("scikit-learn's number for it. The root is 0.")
    rows: int = about("How many training rows reached it.")
    prediction: Label | None = about(
        "The answer if the tree ended here; null for the rest in one-vs-rest, or if withheld."
    )
    leaf: bool = about("Whether the tree ends here.")
    children: list[int] | None = optional("On the card: its left and right child, if they are in the outline.")


@dataclass(kw_only=True)
class Split:
    """A test as the tree makes it: a vector goes left if its value, rounded to float32, is at most the threshold."""

    column: int = about("The position in the vector.")
    threshold: float = about("In model space.")
    missing_left: bool = about("Whether a missing value goes left.")


@dataclass(kw_only=True)
class PathStep:
    """A test that the instance passed on its way through a tree."""

    feature: str = about("What was tested: a feature, or a column that mixes several.")
    column: str | None = optional("If the test cannot be put in the user's units: the column that it is about.")
    absent: bool | None = optional("True if that column is a word which the text lacks.")
    test: Literal["<=", ">", "in", "not in", "missing", "not missing"] = about("It is true of `value`.")
    threshold: float | None = optional("For <= and >; null where redacted.")
    categories: list[Value] | None = optional("For in and not in; null where redacted.")
    like: Literal["<=", ">", "in", "not in"] | None = optional("For missing: the test of the values that go its way.")
    value: Value = about("The instance's own.")
    rows: int = about("How many training rows met this test, on either side.")
    node: int = about("scikit-learn's number for the split.")
    left: bool = about("Whether the instance went to the left child.")
    other: Branch = about("The child that it did not go to.")
    split: Split | None = optional("With vectors: the test in model space.")


@dataclass(kw_only=True)
class Leaf:
    """Where a path ends."""

    node: int = about("scikit-learn's number for it.")
    rows: int = about("How many training rows reached it.")
    shares: list[float] | None = optional("The probability that it gives each class.")
    counts: list[int] | None = optional("How many of those rows each class had, where that is known.")
    weighted: bool | None = optional("True if `shares` go by the fit's weights, and need not be shares of the rows.")
    value: float | None = optional("In regression: its answer.")
    attached_rows: int | None = optional("How many rows of the attached data reach it.")
    examples: list[Example] | None = optional("The first `top` of those; none if the path tests a redacted feature.")


@dataclass(kw_only=True)
class TreePath:
    """The working of one tree inside calibration or one-vs-rest."""

    member: int = about("Which of the model's members this is, from 0.")
    classes: list[Label | None] = about("Those of the leaf's shares; null for the rest, in one-vs-rest.")
    positive: Label = about("The class whose share the attributions explain.")
    path: list[PathStep] = about("From the root.")
    leaf: Leaf = about("Where it ends.")
    attributions: Attributions | None = optional("That share, split by feature.")
    vector: list[float | None] | SparseVector | None = optional("The instance, if the tree has its own model space.")


@dataclass(kw_only=True)
class TreeExplanation(Explanation):
    """A decision tree's answer."""

    path: list[PathStep] | None = optional("The tests that the instance passed, from the root.")
    leaf: Leaf | None = optional("Where the path ends.")
    trees: list[TreePath] | None = optional("Trees inside calibration or one-vs-rest: each member's path.")


@dataclass(kw_only=True)
class TreeCounts(Counts):
    """A tree's sizes."""

    leaves: int | None = optional("Its leaves.")


@dataclass(kw_only=True)
class TreeCard(Card):
    """A decision tree."""

    depth: int | None = optional("The tests on its longest path.")
    outline: list[Branch] | None = optional("A single tree: its 31 busiest splits and their children.")
    counts: TreeCounts = about("Its sizes.")


EXPLANATION = TreeExplanation
CARD = TreeCard
