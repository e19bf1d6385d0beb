"""What an SVM adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import Card, Counts, Kernel
from kernelglass.results.fields import about, optional
from kernelglass.results.sums import LedgerExplanation


@dataclass(kw_only=True)
class SvmExplanation(LedgerExplanation):
    """A support vector machine's answer."""

    votes: list[int] | None = optional(
        "Pairs won, in the order of `classes`; null if a threshold or a calibration decides."
    )


@dataclass(kw_only=True)
class SvmCounts(Counts):
    """An SVM's sizes."""

    support_vectors: int | None = optional("The training examples that it keeps.")
    decisions: int | None = optional("Its decision functions, one for each pair of classes.")


@dataclass(kw_only=True)
class SvmCard(Card):
    """A support vector machine."""

    kernels: list[Kernel] | None = optional("Several SVMs: each member's kernel. `kernel` is the first.")
    w: list[float] | list[list[float]] | None = optional("Linear SVM: the weights in model space, by decision.")
    margin_width: float | list[float | None] | None = optional("Linear SVM: 2 / |w|, by decision.")
    counts: SvmCounts = about("Its sizes.")


EXPLANATION = SvmExplanation
CARD = SvmCard
