"""What `kernelglass train --kind naive_bayes` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="naive_bayes",
    title="a naive Bayes model",
    tasks=("classification",),
    options=("class_weight",),
    searched=(),
    scales=False,
)
