"""What `kernelglass train --kind svm` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="svm",
    title="an SVM",
    tasks=("classification", "regression", "novelty"),
    options=(
        "kernel",
        "C",
        "gamma",
        "sigma",
        "degree",
        "coef0",
        "epsilon",
        "nu",
        "hard_margin",
        "class_weight",
        "probabilities",
    ),
    searched=("C", "gamma"),
)
