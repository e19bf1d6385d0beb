"""The smoother that `kernelglass train` fits. scikit-learn has none."""

import numpy as np

from kernelglass.families.smoother.model import Smoother
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.readers import Reader

SMOOTHER = "kernelglass.families.smoother.train.KernelSmoother"


def map_smoother(fitted: Fitted) -> tuple[Smoother, np.ndarray]:
    examples, targets = fitted.matrix("examples_"), fitted.floats("targets_", None)
    local_linear = fitted.option("local_linear", (False, True))
    return Smoother(examples, targets, fitted.number("bandwidth"), local_linear), np.arange(len(targets))


READERS = {SMOOTHER: Reader(map_smoother)}
