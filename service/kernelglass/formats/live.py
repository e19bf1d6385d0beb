"""A live estimator as a model."""

import os
import pickle
import tempfile
from pathlib import Path
from typing import Any

from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.formats import read_model
from kernelglass.model import Model


def model_of(estimator: Any) -> Model:
    """By way of a pickle and our own reader, so that publishing and copying a file cannot differ."""
    if isinstance(estimator, str | os.PathLike):
        raise InvalidInputError(
            "publish takes a fitted estimator. For a file, run: kernelglass import FILE --name NAME"
        )
    if isinstance(estimator, dict | list | tuple):
        raise UnsupportedModelError("publish takes one fitted estimator. Join its pieces in a Pipeline first.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.pkl")
        with path.open("wb") as file:
            try:
                pickle.dump(estimator, file, protocol=5)
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                raise UnsupportedModelError(
                    f"the estimator holds code of your own ({error}). Use scikit-learn's steps (docs/models.md)."
                ) from error
        return read_model(path)
