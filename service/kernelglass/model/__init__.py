"""A servable model, and what it asks of the estimators inside it. Nothing here knows a family."""

from kernelglass.model.member import MIXED, REST, Member
from kernelglass.model.model import Model

__all__ = ["MIXED", "REST", "Member", "Model"]
