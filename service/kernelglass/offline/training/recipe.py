"""What the user asked for. None stands for "choose for me"."""

import math
from dataclasses import dataclass, field
from typing import Any

from kernelglass.core.discovery import family_modules
from kernelglass.errors import SettingsError
from kernelglass.offline.training.kind import Kind

TASKS = ("classification", "regression", "novelty", "search")
METRICS = ("minkowski", "cosine")
KERNELS = ("rbf", "linear", "poly", "sigmoid", "laplacian", "chi2", "cosine")
FEATURE_TYPES = ("number", "category", "text")
# The first of each is the default. They are named here too, so that `--help` need not load NumPy.
STRUCTURED_KERNELS = {
    "string": ("spectrum", "mismatch", "subsequence", "weighted_degree"),
    "tree": ("subset_tree", "subtree"),
    "graph": ("weisfeiler_lehman", "shortest_path"),
}

KINDS: dict[str, Kind] = {module.KIND.name: module.KIND for module in family_modules("flags").values()}
FAMILY_OF_KIND = {module.KIND.name: family for family, module in family_modules("flags").items()}

_FOR_TASKS = {
    "C": ("classification", "regression"),
    "search": ("classification", "regression"),
    "weights": ("classification", "regression"),
    "hard_margin": ("classification",),
    "class_weight": ("classification",),
    "probabilities": ("classification",),
    "threshold": ("classification",),
    "cost": ("classification",),
    "epsilon": ("regression",),
    "nu": ("novelty",),
}
_FOR_KERNELS = {
    "gamma": ("rbf", "poly", "sigmoid", "laplacian", "chi2"),
    "sigma": ("rbf",),
    "degree": ("poly",),
    "coef0": ("poly", "sigmoid"),
}
_FOR_VECTORS = ("metric", "p", "no_scale", *_FOR_KERNELS)
_EXCLUSIVE = (("gamma", "sigma"), ("hard_margin", "C"), ("hard_margin", "class_weight"), ("threshold", "cost"))


@dataclass(frozen=True)
class Roles:
    """What each column of the file is for."""

    target: str | None = None
    id_column: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # as metadata; a feature too only if `types` names it
    skip_missing_target: bool = False


@dataclass(frozen=True)
class Recipe:
    """The fields have the names of the flags."""

    kind: str = "svm"
    task: str | None = None
    kernel: str | None = None
    kernel_options: dict[str, Any] | None = None  # of a kernel over strings, trees or graphs
    C: float | None = None
    gamma: float | None = None
    sigma: float | None = None
    degree: int | None = None
    coef0: float | None = None
    epsilon: float | None = None
    nu: float | None = None
    hard_margin: bool = False
    class_weight: str | dict[str, float] | None = None  # "balanced", or by class
    probabilities: bool = False
    k: int | None = None
    metric: str | None = None
    p: float | None = None
    weights: str | None = None
    bandwidth: float | None = None
    local_linear: bool = False
    max_depth: int | None = None
    min_leaf: int | None = None
    knots: int | None = None
    threshold: float | None = None
    positive: str | None = None
    cost: dict[str, float] | None = None  # of a wrong answer for a row of each class
    no_scale: bool = False
    search: bool = False
    holdout: float = 0.2
    seed: int = 0

    @property
    def structure(self) -> str | None:
        """The type of the one feature, if the kernel compares strings, trees or graphs."""
        return next((kind for kind, kernels in STRUCTURED_KERNELS.items() if self.kernel in kernels), None)

    @property
    def kernel_name(self) -> str | None:
        return (self.kernel or "rbf") if "kernel" in KINDS[self.kind].options else None

    @property
    def has_threshold(self) -> bool:
        return self.threshold is not None or self.cost is not None

    @property
    def scales(self) -> bool:
        """Cosine distance is for embeddings, whose angles a scaler would change."""
        return KINDS[self.kind].scales and not (self.no_scale or self.metric == "cosine" or self.structure)

    @property
    def parameters(self) -> dict[str, Any]:
        """The kind's options that are set."""
        return {name: getattr(self, name) for name in KINDS[self.kind].options if self._given(name)}

    @property
    def open_parameters(self) -> list[str]:
        """Those that a search may vary, since no flag has fixed them."""
        fixed = {*self.parameters, *(name for pair in _EXCLUSIVE if any(map(self._given, pair)) for name in pair)}
        return [name for name in KINDS[self.kind].searched if name not in fixed and self.kernel_takes(name)]

    def kernel_takes(self, name: str) -> bool:
        if (self.structure and name in _FOR_VECTORS) or (name == "p" and self.metric == "cosine"):
            return False
        return name not in _FOR_KERNELS or self.kernel_name in _FOR_KERNELS[name]

    def check(self) -> None:
        """A flag that would have no effect is refused. Call it again once the task is known."""
        for name, value in vars(self).items():
            if isinstance(value, float) and not (math.isfinite(value) or (name == "p" and value > 0)):
                advice = " For no slack at all, use --hard-margin." if name == "C" else ""
                raise SettingsError(f"{_flag(name)} must be a finite number.{advice}")
        if self.task is not None and self.task not in KINDS[self.kind].tasks:
            able = " or ".join(kind.title for kind in KINDS.values() if self.task in kind.tasks)
            advice = f"Leave --kind {self.kind} out"
            if KINDS[self.kind].tasks == ("regression",):
                advice += ", or give --task regression if the target is an amount"
            raise SettingsError(f"--task {self.task} needs {able}. {advice}.")
        foreign = [name for kind in KINDS.values() for name in kind.options if name not in KINDS[self.kind].options]
        self._check_structure()
        for name in filter(self._given, [name for name in foreign if name != "kernel" or not self.structure]):
            raise SettingsError(f"{_flag(name)} does not apply to --kind {self.kind}. Leave it out, or change --kind.")
        for table, what, actual in ((_FOR_TASKS, "task", self.task), (_FOR_KERNELS, "kernel", self.kernel_name)):
            for name in filter(self._given, table):
                if actual is not None and actual not in table[name]:
                    raise SettingsError(
                        f"{_flag(name)} is for --{what} {' or '.join(table[name])}, and the {what} is {actual}."
                    )
        for first, second in _EXCLUSIVE:
            if self._given(first) and self._given(second):
                raise SettingsError(f"Give {_flag(first)} or {_flag(second)}, not both.")
        if self.positive is not None and not self.has_threshold:
            raise SettingsError("--positive names the class of a threshold. Give --threshold or --cost too.")
        if self.metric == "cosine" and self.p is not None:
            raise SettingsError("--p is for --metric minkowski, and the metric is cosine. Leave it out.")
        if self.no_scale and not KINDS[self.kind].scales:
            raise SettingsError(f"--no-scale does not apply to --kind {self.kind}, which never scales. Leave it out.")
        if self.search and not self.open_parameters and not self.structure:
            raise SettingsError("--search has nothing to choose, since the other flags fix every parameter.")

    def _check_structure(self) -> None:
        if not self.structure:
            if self.kernel_options:
                raise SettingsError("--kernel-option is for a kernel over strings, trees or graphs. Add its --kernel.")
        elif self.kind not in ("svm", "knn"):
            raise SettingsError(f"--kernel {self.kernel} needs --kind svm or --kind knn.")
        else:
            for name in filter(self._given, _FOR_VECTORS):
                raise SettingsError(
                    f"{_flag(name)} does not apply to --kernel {self.kernel}, whose options are set with "
                    "--kernel-option NAME=VALUE."
                )

    def _given(self, name: str) -> bool:
        value = getattr(self, name)
        return value is not None and value is not False


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
