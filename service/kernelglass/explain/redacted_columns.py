"""The columns of model space that may say something of a redacted feature."""

from collections.abc import Collection

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.parts import walk
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.model import Member, Model


def redacted_columns(model: Model, member: Member, hidden: Collection[str]) -> Vector:
    """A mask. A column that mixes features may hold any of them, and so may a gap that is filled from similar rows."""
    if any(isinstance(step, ImputeFromDonors) for step in walk((model.preprocessing, member.preprocessing))):
        return np.full(len(member.owners), bool(hidden))
    return np.array([name in hidden for name in model.feature_names] + [bool(hidden)])[member.owners]
