"""Checked access to the attributes of one fitted scikit-learn object."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
from scipy.sparse import issparse

from kernelglass.core.arrays import Matrix, compact, dense
from kernelglass.core.quoting import clipped, listed
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats.records import Name, Record
from kernelglass.formats.sklearn.methods import replaced_method
from kernelglass.formats.sklearn.releases import bring_up_to_date, release_of
from kernelglass.inputs.schema import is_plain


def shown(value: Any) -> str:
    """How a message names something from a file."""
    if isinstance(value, Name | Record):
        return clipped(value.name, 120)
    return clipped(repr(value)) if isinstance(value, str | float | bool | None) else f"a {type(value).__name__}"


@dataclass(frozen=True)
class Fitted:
    record: Record
    path: tuple[str, ...] = ()  # the names of the steps that lead to it

    def __post_init__(self) -> None:
        if self.class_name.startswith(("sklearn.", "imblearn.")):
            name = replaced_method(self.record.state)
            if name:
                self.refuse(f"replacing the method {name} on the object", "Delete that attribute.")
        bring_up_to_date(self.record)

    @classmethod
    def root(cls, value: Any) -> "Fitted":
        if isinstance(value, Record):
            return cls(value)
        keys = f" with the keys {listed(key for key in value if isinstance(key, str))}" if type(value) is dict else ""
        raise UnsupportedModelError(
            f"the file holds {shown(value)}{keys}, not a model. Save the fitted estimator alone."
        )

    def child(self, name: Any, value: Any) -> "Fitted":
        if not isinstance(value, Record):
            self.refuse(f"the step {shown(name)}, which is {shown(value)},")
        return Fitted(value, (*self.path, clipped(str(name))))

    @property
    def class_name(self) -> str:
        return self.record.name

    @property
    def title(self) -> str:
        return clipped(self.class_name.rpartition(".")[2])

    @property
    def release(self) -> tuple[int, int]:
        """The scikit-learn release that saved it, such as (1, 7). One that names none counts as the newest."""
        return release_of(self.record)

    def __str__(self) -> str:
        return f'{self.title} in step "{"/".join(self.path)}"' if self.path else self.title

    def refuse(self, what: str, advice: str = "Fit it without that.") -> NoReturn:
        raise UnsupportedModelError(f"{self}: {what} is not supported. {advice}")

    def expect(self, condition: Any, attribute: str) -> None:
        if not condition:
            raise ModelFileError(f"{self}: {attribute} is not what scikit-learn writes. The file is damaged.")

    def get(self, name: str, default: Any = None) -> Any:
        state = self.record.state
        return state.get(name, default) if isinstance(state, dict) else default

    def __getitem__(self, name: str) -> Any:
        state = self.record.state
        if isinstance(state, dict) and name in state:
            return state[name]
        # scikit-learn's own sign of being fitted is an attribute whose name ends in an underscore.
        if not isinstance(state, dict) or not any(isinstance(key, str) and key.endswith("_") for key in state):
            raise ModelFileError(f"{self} has no {name}: it is not fitted. Fit it first.")
        raise ModelFileError(
            f"{self} has no {name}. Its fit may have failed, or one scikit-learn release fitted it and another "
            "saved it. Fit it again."
        )

    def option(self, name: str, allowed: Collection[Any], default: Any = None) -> Any:
        value = self.get(name, default)
        if not isinstance(value, str | bool | None) or value not in allowed:
            self.refuse(f"{name}={shown(value)}", f"Use one of {listed(value for value in allowed if value)}.")
        return value

    def number(self, name: str) -> float:
        value = self[name]
        value = value.item() if isinstance(value, np.ndarray) and value.size == 1 else value
        self.expect(isinstance(value, int | float) and np.isfinite(float(value)), name)
        return float(value)

    def floats(self, name: str, *shape: int | None) -> np.ndarray:
        """None in `shape` takes any length."""
        value = self[name]
        self.expect(issparse(value) or isinstance(value, np.ndarray), name)
        fits = value.ndim == len(shape) and all(
            want in (None, got) for want, got in zip(shape, value.shape, strict=True)
        )
        self.expect(fits and value.dtype.kind in "fiubO", name)
        return np.ascontiguousarray(dense(value), dtype=np.float64)

    def integers(self, name: str) -> np.ndarray:
        value = np.asarray(self[name])
        self.expect(value.ndim == 1 and (value.dtype.kind in "iu" or value.size == 0), name)
        return value.astype(np.int64)

    def matrix(self, name: str, value: Any = None) -> Matrix:
        value = self[name] if value is None else value
        self.expect((issparse(value) or isinstance(value, np.ndarray)) and value.ndim == 2, name)
        self.expect(value.dtype.kind in "fiubO", name)
        return compact(value)

    def classes(self) -> tuple[Any, ...]:
        classes = self["classes_"]
        if isinstance(classes, list):
            self.refuse("more than one output", "Fit one model for each target column.")
        if not isinstance(classes, np.ndarray) or not all(map(is_plain, classes.tolist())):
            self.refuse("this type of class label", "Use strings, numbers or booleans.")
        labels = classes.tolist()
        self.expect(classes.ndim == 1 and labels == sorted(set(labels)), "classes_")
        return tuple(labels)
