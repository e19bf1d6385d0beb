"""What an SVM adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import Card, Counts, Kernel
from kernelglass.results.fields import _about, _optional
from kernelglass.results.sums import LedgerExplanation


@dataclass(kw_only=True)
class SvmExplanation(LedgerExplanation):
    """A support vector machine's answer."""

    votes: list[int] | None = _optional(
        "Pairs won, in the order of `classes`; null if a threshold or a calibration decides."
    )


@dataclass(kw_only=True)
class SvmCounts(Counts):
    """An SVM's sizes."""

    support_vectors: int | None = _optional("The training examples that it keeps.")
    decisions: int | None = _optional("Its decision functions, one for each pair of classes.")


@dataclass(kw_only=True)
class SvmCard(Card):
    """A support vector machine."""

    kernels: list[Kernel] | None = _optional("Several SVMs: each member's kernel. `kernel` is the first.")
    w: list[float] | list[list[float]] | None = _optional("Linear SVM: the weights in model space, by decision.")
    margin_width: float | list[float | None] | None = _optional("Linear SVM: 2 / |w|, by decision.")
    counts: SvmCounts = _about("Its sizes.")


EXPLANATION = SvmExplanation
CARD = SvmCard
