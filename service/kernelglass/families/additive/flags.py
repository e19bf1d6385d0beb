"""What `kernelglass train --kind gam` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="gam",
    title="an additive model",
    tasks=("classification", "regression"),
    options=("C", "knots", "class_weight"),
    searched=("C",),
    scales=False,
)
