"""What `kernelglass train --kind tree` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="tree",
    title="a tree",
    tasks=("classification", "regression"),
    options=("max_depth", "min_leaf", "class_weight"),
    searched=("max_depth", "min_leaf"),
)
