"""A live estimator as a model."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kernelglass.core.drafts import draft_at
from kernelglass.core.parts import verify
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.formats import as_file_errors, read_model
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.pieces import Choices
from kernelglass.formats.sklearn import model_from_records
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.model import Model


def model_of(estimator: Any) -> Model:
    """By way of a pickle and our own reader, so that publishing and copying a file cannot differ."""
    with _pickled(estimator) as path:
        return read_model(path, choices=Choices(checked=True))


def precomputed_model_of(estimator: Any) -> tuple[Model, list[Fitted]]:
    """A model whose features are the columns of a kernel's matrix, and each member's estimator. It cannot be served."""
    fits: list[Fitted] = []
    with _pickled(estimator) as path, as_file_errors(), path.open("rb") as file:
        model = model_from_records(read_pickle(file), fits)
        verify(model)
    return model, fits


@contextmanager
def _pickled(estimator: Any) -> Iterator[Path]:
    _require_estimator(estimator)
    with draft_at(Path(tempfile.mkdtemp())) as folder:
        path = Path(folder, "model.pkl")
        with path.open("wb") as file:
            try:
                pickle.dump(estimator, file, protocol=5)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise UnsupportedModelError(
                    f"the estimator holds code of your own ({error}). Use scikit-learn's steps (docs/models.md)."
                ) from error
        yield path


def _require_estimator(given: Any) -> None:
    """The readers would refuse these too, but with advice for a file."""
    if isinstance(given, str | os.PathLike):
        raise InvalidInputError(
            "publish takes a fitted estimator. For a file, run: kernelglass import FILE --name NAME"
        )
    if isinstance(given, dict | list | tuple):
        raise UnsupportedModelError("expected one fitted estimator. Join its pieces in a Pipeline first.")
    if isinstance(given, type):
        name = given.__name__
        raise UnsupportedModelError(f"{name} is a class. Give a fitted estimator, such as {name}().fit(X, y).")
    name = "None" if given is None else f"this {type(given).__name__}"
    if not hasattr(given, "fit"):
        raise UnsupportedModelError(f"{name} is not an estimator. Give a fitted one, such as SVC().fit(X, y).")
    if hasattr(given, "transform") and not hasattr(given, "predict"):
        raise UnsupportedModelError(f"{name} only transforms. Give a Pipeline that ends in a fitted estimator.")
