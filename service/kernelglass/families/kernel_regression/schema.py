"""What kernel regression adds to replies and to the card."""

from dataclasses import dataclass

from kernelglass.results.cards import Card
from kernelglass.results.fields import optional
from kernelglass.results.sums import LedgerExplanation


@dataclass(kw_only=True)
class KernelRegressionExplanation(LedgerExplanation):
    """The answer of kernel ridge regression or a Gaussian process."""


@dataclass(kw_only=True)
class KernelRegressionCard(Card):
    """Kernel ridge regression or a Gaussian process."""

    std: bool | None = optional("Whether `include` can ask for std.")


EXPLANATION = KernelRegressionExplanation
CARD = KernelRegressionCard
