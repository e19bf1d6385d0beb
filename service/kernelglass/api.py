"""The public Python face: the service's answers, in process."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, Literal

import numpy as np

from kernelglass import publishing
from kernelglass.core.caller import OWNER
from kernelglass.core.decoding import typed
from kernelglass.core.paths import local_path
from kernelglass.errors import InvalidInputError
from kernelglass.explain.schemas import checked_where, explain_options, predict_options
from kernelglass.formats.live import model_of
from kernelglass.inputs.cells import plain
from kernelglass.publishing import Published, TrainingData, check_name
from kernelglass.publishing.attach_columns import with_metadata
from kernelglass.publishing.baseline import with_own_baseline
from kernelglass.publishing.gram import kernel_matrix
from kernelglass.publishing.meaning import with_meaning
from kernelglass.publishing.structured import structured_model
from kernelglass.registry import Served, open_path
from kernelglass.results import ExplainResult, PredictResult
from kernelglass.service import inference
from kernelglass.service.examples import examples
from kernelglass.service.filtering import filtered
from kernelglass.service.like import stored_rows

__all__ = ["LoadedModel", "Published", "gram", "load", "publish"]


class LoadedModel:
    """What `load` returns, and only `load` makes. It is safe to share between threads.

    Instances are as in a request: objects by feature name or arrays in the card's order, in a list or alone.
    A NumPy array or a data frame will do too. The service's limits on size do not apply.
    """

    def __init__(self, served: Served) -> None:
        self._served = served

    def __repr__(self) -> str:
        return f"<kernelglass model {self._served.name!r}, version {self._served.version}>"

    @property
    def card(self) -> dict[str, Any]:
        """What the model is, and the features that it takes. The caller may change this copy."""
        return deepcopy(inference.card(self._served))

    def predict(
        self,
        instances: Any = None,
        *,
        include: Sequence[str] | None = None,
        k: int | None = None,
        where: Mapping[str, Any] | None = None,
        like: Iterable[str | int] | None = None,
    ) -> PredictResult:
        """`k` is the number of neighbours that a search finds.

        `where` uses only the training rows with this metadata. `like` asks about training rows by id, in place of
        instances.
        """
        options = predict_options(include=include, k=k)
        return typed(PredictResult, inference.predict(*self._asked(instances, where, like), **options))

    def explain(
        self,
        instances: Any = None,
        *,
        include: Sequence[str] | None = None,
        top: int | Literal["all"] | None = None,
        rivals: int | Literal["all"] | None = None,
        baseline: Any = None,
        counterfactual: dict[str, Any] | None = None,
        k: int | None = None,
        where: Mapping[str, Any] | None = None,
        like: Iterable[str | int] | None = None,
    ) -> ExplainResult:
        options = explain_options(
            include=include, top=top, rivals=rivals, baseline=baseline, counterfactual=counterfactual, k=k
        )
        return typed(ExplainResult, inference.explain(*self._asked(instances, where, like), options))

    def _asked(self, instances: Any, where: Any, like: Any) -> tuple[Served, Any]:
        if like is not None:
            if instances is not None:
                raise InvalidInputError("Give either instances or like, not both.")
            is_lone = isinstance(like, str) or not isinstance(like, Iterable)
            instances = stored_rows(self._served, OWNER, [plain(each) for each in ([like] if is_lone else like)])
        return filtered(self._served, OWNER, checked_where(where)), instances

    def examples(
        self, *, id: int | str | None = None, where: Mapping[str, Any] | None = None, doubtful: bool = False
    ) -> Iterator[dict[str, Any]]:
        """The stored examples. `doubtful` gives those whose label is in doubt, most doubtful first."""
        return examples(self._served, id=id, where=checked_where(where), doubtful=doubtful)


def load(path: str | os.PathLike[str]) -> LoadedModel:
    """Open a model file, a version's folder, or a model's folder (its default version). No code in it is run."""
    return LoadedModel(open_path(local_path(path, "path")))


def gram(kernel: Mapping[str, Any] | str, X: Any, Y: Any = None) -> np.ndarray:
    """The kernel's value for each string, tree or graph in `X` and each in `Y`, or in `X` again.

    `kernel` is a name with options, such as `{"name": "spectrum", "length": 4}`. `Y` is the training data.
    """
    return kernel_matrix(kernel, X, Y)


def publish(
    estimator: Any,
    name: str,
    models: str | os.PathLike[str] = "models",
    data: Any = None,
    ids: Any = None,
    targets: Any = None,
    kernel: Mapping[str, Any] | str | None = None,
    *,
    metadata: Any = None,
    index: Literal["lsh"] | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    positive: Any = None,
    baseline: Any = None,
    features: Sequence[str] | None = None,
    codes: Mapping[str, Mapping[Any, float]] | None = None,
    class_names: Mapping[Any, Any] | None = None,
) -> Published:
    """Write a fitted estimator as the next version of `name`, after checking our answers against its own.

    `data` is what it was fitted on; explanations then show those rows' true values and their `ids`.
    `targets` is the `y` of the fit. `kernel` is the one given to `gram`, if the fit was on its matrix.
    `metadata` is a data frame of further columns, row for row with `data`, which examples show and `where` filters by.
    `index="lsh"` gives a nearest-neighbour model a hashed index, which finds the share `recall` of the neighbours.
    With a `threshold`, the answer is the class `positive` where its probability, or else its score, is at least that.
    `baseline` has the instances that attributions compare with by default.
    `features` names the columns of an array. `codes` has the columns that were coded by hand, as in
    `{"sex": {"male": 0, "female": 1}}`, and `class_names` names the classes, as in `{0: "died", 1: "lived"}`.
    Nothing is written if a check fails.
    """
    check_name(name)
    folder = local_path(models, "models")
    recall = publishing.recall_asked(index, recall)
    if data is None and (ids is not None or targets is not None):
        raise InvalidInputError("ids and targets belong to the rows of the training data. Give data= too.")
    training = None if data is None else TrainingData(data, ids, targets, metadata=metadata)
    if kernel is None:
        model = with_meaning(model_of(estimator), features, codes, class_names)
    else:
        model = with_meaning(structured_model(estimator, kernel, data, ids, targets, class_names), features, codes)
        training = None  # the model holds it
    if training is None:
        model = with_metadata(model, metadata)
    if baseline is not None:
        model = with_own_baseline(model, baseline)
    return publishing.publish(model, name, folder, training, estimator, recall, threshold=threshold, positive=positive)
