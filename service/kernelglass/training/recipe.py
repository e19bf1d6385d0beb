"""What the user asked for. None stands for "choose for me"."""

import math
from dataclasses import dataclass, field

from kernelglass.errors import SettingsError

TASKS = ("classification", "regression", "novelty")
KERNELS = ("rbf", "linear", "poly", "sigmoid", "laplacian", "chi2", "cosine")
FEATURE_TYPES = ("number", "category", "text")

_SVM_ONLY = ("kernel", "C", "gamma", "sigma", "degree", "coef0", "epsilon", "nu", "hard_margin", "class_weight")
_FOR_TASKS = {
    "C": ("classification", "regression"),
    "search": ("classification", "regression"),
    "hard_margin": ("classification",),
    "class_weight": ("classification",),
    "probabilities": ("classification",),
    "epsilon": ("regression",),
    "nu": ("novelty",),
}
_FOR_KERNELS = {
    "gamma": ("rbf", "poly", "sigmoid", "laplacian", "chi2"),
    "sigma": ("rbf",),
    "degree": ("poly",),
    "coef0": ("poly", "sigmoid"),
}
_RIVALS = (("gamma", "sigma"), ("hard_margin", "C"), ("hard_margin", "class_weight"))


@dataclass(frozen=True)
class Roles:
    """What each column of the file is for."""

    target: str | None = None
    id_column: str | None = None
    types: dict[str, str] = field(default_factory=dict)
    drop: tuple[str, ...] = ()
    skip_missing_target: bool = False


@dataclass(frozen=True)
class Recipe:
    """The fields have the names of the flags."""

    kind: str = "svm"
    task: str | None = None
    kernel: str | None = None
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
    p: float | None = None
    weights: str | None = None
    no_scale: bool = False
    search: bool = False
    holdout: float = 0.2
    seed: int = 0

    @property
    def kernel_name(self) -> str | None:
        return (self.kernel or "rbf") if self.kind == "svm" else None

    @property
    def has_gamma(self) -> bool:
        return self.kernel_name in _FOR_KERNELS["gamma"]

    @property
    def open_parameters(self) -> list[str]:
        """Those that a search may vary, since no flag has fixed them."""
        if self.kind == "knn":
            return [name for name in ("k", "p") if not self._given(name)]
        fixed = {
            "C": self._given("C") or self.hard_margin,
            "gamma": not self.has_gamma or self._given("gamma") or self._given("sigma"),
        }
        return [name for name in fixed if not fixed[name]]

    def check(self) -> None:
        """A flag that would have no effect is refused. Call it again once the task is known."""
        for name, value in vars(self).items():
            if isinstance(value, float) and not (math.isfinite(value) or (name == "p" and value > 0)):
                advice = " For no slack at all, use --hard-margin." if name == "C" else ""
                raise SettingsError(f"{_flag(name)} must be a finite number.{advice}")
        if self.kind == "knn" and self.task == "novelty":
            raise SettingsError("--task novelty needs an SVM. Leave --kind knn out.")
        foreign = (*_SVM_ONLY, "probabilities") if self.kind == "knn" else ("k", "p", "weights")
        for name in filter(self._given, foreign):
            raise SettingsError(f"{_flag(name)} does not apply to --kind {self.kind}. Leave it out, or change --kind.")
        for table, what, actual in ((_FOR_TASKS, "task", self.task), (_FOR_KERNELS, "kernel", self.kernel_name)):
            for name in filter(self._given, table):
                if actual is not None and actual not in table[name]:
                    raise SettingsError(
                        f"{_flag(name)} is for --{what} {' or '.join(table[name])}, and the {what} is {actual}."
                    )
        for first, second in _RIVALS:
            if self._given(first) and self._given(second):
                raise SettingsError(f"Give {_flag(first)} or {_flag(second)}, not both.")
        if self.search and not self.open_parameters:
            raise SettingsError("--search has nothing to choose, since the other flags fix every parameter.")

    def _given(self, name: str) -> bool:
        value = getattr(self, name)
        return value is not None and value is not False


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
