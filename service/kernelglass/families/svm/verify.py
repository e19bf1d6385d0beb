"""An SVM is checked as any ledger is."""

from kernelglass.client.ledger_checks import faults

__all__ = ["faults"]
