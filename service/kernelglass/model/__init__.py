"""A servable model, and what it asks of the estimators inside it. Nothing here knows a family."""

from kernelglass.model.model import MIXED, OVERFLOW, REST, SAMPLE_ROWS, Member, Model

__all__ = ["MIXED", "OVERFLOW", "REST", "SAMPLE_ROWS", "Member", "Model"]
