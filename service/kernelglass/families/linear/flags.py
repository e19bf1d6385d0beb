"""What `kernelglass train --kind linear` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="linear",
    title="a linear model",
    tasks=("classification", "regression"),
    options=("C", "class_weight"),
    searched=("C",),
)
