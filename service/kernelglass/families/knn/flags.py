"""What `kernelglass train --kind knn` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="knn",
    title="a kNN model",
    tasks=("classification", "regression", "search"),
    options=("k", "metric", "p", "weights"),
    searched=("k", "p"),
)
