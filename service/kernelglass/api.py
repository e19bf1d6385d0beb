"""The public Python face: the service's answers, in process."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kernelglass import publishing
from kernelglass.core.caller import OWNER
from kernelglass.core.drafts import draft_at
from kernelglass.core.memory import reporting_lack_of_memory
from kernelglass.core.paths import local_path
from kernelglass.errors import InvalidInputError
from kernelglass.explain.schemas import checked_option, explain_options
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
from kernelglass.results.showing import ShownCard, result_of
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
        return ShownCard(deepcopy(inference.card(self._served)))

    def predict(
        self,
        instances: Any = None,
        *,
        include: Sequence[str] | None = None,
        k: int | None = None,
        where: Mapping[str, Any] | None = None,
        like: Iterable[str | int] | None = None,
    ) -> PredictResult:
        """The model's answer for each instance.

        Args:
            instances: Dictionaries by feature name, lists in the card's order, an array or a data frame.
            include: Further fields to give, such as `["probabilities"]`.
            k: How many neighbours a search finds.
            where: Use only the training rows with this metadata, as in `{"region": "north"}`.
            like: The ids of training rows to ask about, in place of instances.
        """
        include, k = checked_option("include", include), checked_option("k", k)
        served, asked = self._asked(instances, where, like)
        return result_of(PredictResult, inference.predict(served, asked, include, k), instances)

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
        """The answer for each instance, with its working.

        Args:
            instances: Dictionaries by feature name, lists in the card's order, an array or a data frame.
            include: Further parts of the working, such as `["reasons", "attributions", "counterfactual"]`.
            top: How many entries each list of terms or examples shows, or "all".
            rivals: How many of the other classes to show the working against, or "all".
            baseline: The instances that attributions compare with, in place of the model's own.
            counterfactual: Options for the search for another answer, as in `{"immutable": ["age"]}`.
            k: How many neighbours a search finds.
            where: Use only the training rows with this metadata, as in `{"region": "north"}`.
            like: The ids of training rows to ask about, in place of instances.
        """
        options = explain_options(
            include=include, top=top, rivals=rivals, baseline=baseline, counterfactual=counterfactual, k=k
        )
        return result_of(ExplainResult, inference.explain(*self._asked(instances, where, like), options), instances)

    def _asked(self, instances: Any, where: Any, like: Any) -> tuple[Served, Any]:
        if like is not None:
            if instances is not None:
                raise InvalidInputError("Give either instances or like, not both.")
            is_lone = isinstance(like, str) or not isinstance(like, Iterable)
            instances = stored_rows(self._served, OWNER, [plain(each) for each in ([like] if is_lone else like)])
        if where is None:
            return self._served, instances
        return filtered(self._served, OWNER, checked_option("where", where)), instances

    def examples(
        self, *, id: int | str | None = None, where: Mapping[str, Any] | None = None, doubtful: bool = False
    ) -> Iterator[dict[str, Any]]:
        """The stored examples.

        Args:
            id: Give only the example with this id.
            where: Give only those with this metadata.
            doubtful: Give only those whose label is in doubt, most doubtful first.
        """
        return examples(self._served, id=id, where=checked_option("where", where), doubtful=doubtful)


@reporting_lack_of_memory()
def load(
    path: Any,
    data: Any = None,
    *,
    name: str | None = None,
    ids: Any = None,
    targets: Any = None,
    kernel: Mapping[str, Any] | str | None = None,
    metadata: Any = None,
    index: Literal["hnsw", "lsh"] | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    positive: Any = None,
    baseline: Any = None,
    features: Sequence[str] | None = None,
    codes: Mapping[str, Mapping[Any, float]] | None = None,
    class_names: Mapping[Any, Any] | None = None,
) -> LoadedModel:
    """A model that answers in this process, from a fitted estimator or from files.

    An estimator is checked and copied as by `publish`, and no files are left behind. All further arguments are for an
    estimator alone.

    Args:
        path: A fitted estimator or pipeline. Or the path of a model file, a version's folder, or a model's folder
            (its default version). No code in a file is run.
        data: The rows that it was fitted on. Explanations then show those rows' true values.
        name: What results and reports call the model, or else "model".
        ids: An id for each row of `data`, such as `X.index`, by which explanations name it.
        targets: The `y` of the fit.
        kernel: The kernel that was given to `gram`, if the fit was on its matrix.
        metadata: A data frame of further columns, row for row with `data`. Examples show them, and `where` filters
            by them.
        index: "hnsw" gives a nearest-neighbour model a graph index, and "lsh" a hashed one.
        recall: The share of the true neighbours that the index must find.
        threshold: The answer is `positive` where its probability, or else its score, is at least this.
        positive: The class that `threshold` is for.
        baseline: The instances that attributions compare with by default.
        features: Names for the columns of an array.
        codes: The columns that were coded by hand, as in `{"sex": {"male": 0, "female": 1}}`.
        class_names: Names for the classes, as in `{0: "died", 1: "lived"}`.
    """
    options: dict[str, Any] = {
        "name": name,
        "data": data,
        "ids": ids,
        "targets": targets,
        "kernel": kernel,
        "metadata": metadata,
        "index": index,
        "recall": recall,
        "threshold": threshold,
        "positive": positive,
        "baseline": baseline,
        "features": features,
        "codes": codes,
        "class_names": class_names,
    }
    given = {keyword: value for keyword, value in options.items() if value is not None}
    if isinstance(path, str | os.PathLike):
        if given:
            raise InvalidInputError(
                f"{next(iter(given))}= goes only with a fitted estimator, and a path is opened as it is. "
                "Leave it out, or make a new version of the file with kernelglass import."
            )
        return LoadedModel(open_path(local_path(path, "path")))
    # By way of a real version in a private folder, so that neither the answers nor the digest can differ from one's.
    with draft_at(Path(tempfile.mkdtemp(prefix="kernelglass-"))) as models:
        published = publish(path, given.pop("name", "model"), models, **given)
        return LoadedModel(replace(open_path(published.path), publication=None))


def gram(kernel: Mapping[str, Any] | str, X: Any, Y: Any = None) -> np.ndarray:
    """The matrix of a kernel's values, for an estimator with `kernel="precomputed"`.

    Args:
        kernel: A name, or a name with options, such as `{"name": "spectrum", "length": 4}`.
        X: A string, tree or graph for each row.
        Y: The training data, one for each column. Without it, `X` is used again.
    """
    return kernel_matrix(kernel, X, Y)


@reporting_lack_of_memory()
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
    index: Literal["hnsw", "lsh"] | None = None,
    recall: float | None = None,
    threshold: float | None = None,
    positive: Any = None,
    baseline: Any = None,
    features: Sequence[str] | None = None,
    codes: Mapping[str, Mapping[Any, float]] | None = None,
    class_names: Mapping[Any, Any] | None = None,
) -> Published:
    """Write a fitted estimator as a model's next version, after checking our answers against its own.

    Nothing is written if a check fails.

    Args:
        estimator: A fitted estimator or pipeline.
        name: The model's name, as requests give it.
        models: The folder of models.
        data: The rows that it was fitted on. Explanations then show those rows' true values.
        ids: An id for each row of `data`, such as `X.index`, by which explanations name it.
        targets: The `y` of the fit.
        kernel: The kernel that was given to `gram`, if the fit was on its matrix.
        metadata: A data frame of further columns, row for row with `data`. Examples show them, and `where` filters
            by them.
        index: "hnsw" gives a nearest-neighbour model a graph index, and "lsh" a hashed one.
        recall: The share of the true neighbours that the index must find.
        threshold: The answer is `positive` where its probability, or else its score, is at least this.
        positive: The class that `threshold` is for.
        baseline: The instances that attributions compare with by default.
        features: Names for the columns of an array.
        codes: The columns that were coded by hand, as in `{"sex": {"male": 0, "female": 1}}`.
        class_names: Names for the classes, as in `{0: "died", 1: "lived"}`.
    """
    check_name(name)
    folder = local_path(models, "models")
    asked = publishing.index_asked(index, recall)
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
    return publishing.publish(model, name, folder, training, estimator, asked, threshold=threshold, positive=positive)
