"""Before publishing: our reading of an estimator must answer as the estimator itself does."""

import re
import warnings
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, squared_norms, widened
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.cells import plain
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.refusals import without_refused
from kernelglass.inputs.rows import RowArranger, as_list
from kernelglass.inputs.schema import Feature
from kernelglass.model import Model
from kernelglass.model.answering import evaluate
from kernelglass.model.estimator import Outcome
from kernelglass.model.input import StructureInput
from kernelglass.model.structures import Structures
from kernelglass.publishing.odd_values import markers_of, odd_values, unknown_category

_DATA_ROWS = 500
_MADE_UP_ROWS = 100
_MATRIX_ROWS = 50
_ODD_ROWS = 20  # for each odd value of each feature
_MOST_ODD_VALUES = 60
_MANY_VALUES = 2**22
_MOST_DISTANCES = 2**23  # that scikit-learn holds at once


def check_against(estimator: Any, model: Model, data: Any = None) -> None:
    """On instances between the known ones too, since a training row is its own nearest neighbour whatever we do."""
    if not model.input.has_columns:
        _check_on_matrix(estimator, model)
        return
    random = np.random.default_rng(0)
    samples = [_made_up(model, random)]
    if data is not None:
        samples.append(_some_of(model, data, random))
    answered = [rows for sample in samples if (rows := _answerable(model, sample))]
    if not answered:
        raise InvalidInputError("no instance could be made up to check the model's answers on. Give data= too.")
    for rows in answered:
        if not _agrees_in_float32(estimator, model, rows):
            _compare(estimator, model, rows)
    markers = markers_of(estimator)
    trials = [(j, value) for j, feature in enumerate(model.features) for value in odd_values(feature, markers)]
    for trial in random.permutation(len(trials))[:_MOST_ODD_VALUES].tolist():
        _try_odd_value(estimator, model, answered[0][:_ODD_ROWS], *trials[trial])


def _agrees_in_float32(estimator: Any, model: Model, rows: list[list[Any]]) -> bool:
    """For many rows in float32, which scikit-learn would copy to float64 if it were asked in that.

    It may disagree by its own rounding, and then float64 decides.
    """
    examples = model.members[0].examples
    if examples.dtype != np.float32 or examples.size < _MANY_VALUES or any(f.type != "number" for f in model.features):
        return False
    try:
        _compare(estimator, model, np.array(rows[: _MOST_DISTANCES // len(examples) + 4], dtype=np.float32))
    except (InvalidInputError, UnsupportedModelError, TypeError, ValueError):
        return False
    return True


def _check_on_matrix(estimator: Any, model: Model) -> None:
    """No string, tree or graph can be made up, so this takes some of the training rows."""
    assert model.training is not None
    texts = model.training.texts
    chosen = np.random.default_rng(0).permutation(len(texts))[:_MATRIX_ROWS].tolist()
    _compare(estimator, model, [[texts[row]] for row in chosen])


def _try_odd_value(estimator: Any, model: Model, ordinary: list[list[Any]], column: int, value: Any) -> None:
    def holding(cell: Any, rows: list[list[Any]]) -> list[list[Any]]:
        return [[*row[:column], cell, *row[column + 1 :]] for row in rows]

    rows, feature = _answerable(model, holding(value, ordinary)), model.features[column]
    # We take null for whichever marker of gaps the model has, while the estimator may know only that marker.
    if not rows or (theirs := _finest_answers(estimator, model, rows)) is None:
        return
    if feature.type == "category" and plain(value) is None:
        as_unknown = _finest_answers(estimator, model, holding(unknown_category(feature), rows))
        if as_unknown is not None and np.array_equal(theirs, as_unknown):
            return
    _compare(estimator, model, rows, finest=theirs)


def _finest_method(estimator: Any, model: Model) -> str:
    methods = (name for name in ("decision_function", "predict_proba", "predict") if hasattr(estimator, name))
    return "kneighbors" if model.task_type.answers_with_rows else next(methods)


def _finest_answers(estimator: Any, model: Model, rows: list[list[Any]]) -> np.ndarray | None:
    """None if the estimator does not take these rows."""
    try:
        return _ask(estimator, _finest_method(estimator, model), model, rows)
    except UnsupportedModelError:
        return None


def _some_of(model: Model, data: Any, random: np.random.Generator) -> list[list[Any]]:
    """The user's own cells, in the order of the features."""
    rows = RowArranger(model.features, model.named).arrange(as_list(data, model.features), Notes(), [])
    chosen = [rows[row] for row in random.permutation(len(rows))[:_DATA_ROWS].tolist()]
    return [row.tolist() if isinstance(row, np.ndarray) else list(row) for row in chosen]


def _made_up(model: Model, random: np.random.Generator) -> list[list[Any]]:
    count, profile = min(_MADE_UP_ROWS, BLOCK_VALUES // len(model.features) + 2), model.profile
    member = model.members[0]
    if model.training is not None:
        known = widened(model.training.values[random.integers(len(model.training.values), size=2 * count)])
    elif stored := member.examples.shape[0]:
        known = model.recover(member, random.integers(stored, size=2 * count))[0]
    else:
        known = np.full((2 * count, len(model.features)), np.nan)
    columns: list[list[Any]] = []
    for j, feature in enumerate(model.features):
        if feature.type == "category":
            columns.append([feature.categories[code] for code in random.integers(len(feature.categories), size=count)])
        elif feature.type == "text":
            columns.append(_made_up_texts(model, count, random))
        else:
            guesses = profile.typical[j] + (feature.spread or 1) * random.random(2 * count)
            start, end = np.where(np.isnan(known[:, j]), guesses, known[:, j]).reshape(2, count)
            # Small steps from a known row stay near the data, and keep a count or a flag a whole number.
            between = start + (end - start) * random.random(count) / 3
            columns.append((between.round() if profile.whole[j] else between).tolist())
    return [list(row) for row in zip(*columns, strict=True)]


def _made_up_texts(model: Model, count: int, random: np.random.Generator) -> list[str]:
    names = model.members[0].column_names
    picks = random.integers(len(names), size=(count, 12)).tolist()
    return [re.sub(r"[\W_]+", " ", " ".join(names[pick] for pick in row)) for row in picks]


def _answerable(model: Model, rows: list[list[Any]]) -> list[list[Any]]:
    def ask(which: list[int]) -> Outcome:
        return evaluate(model, model.checker.read([rows[row] for row in which]), details=False)

    return [rows[row] for row in without_refused(ask, len(rows))[1]]


def _as_fitted(model: Model, rows: Any) -> Any:
    """The rows in the container that the estimator expects, with floats as float64 unless they are an array."""
    if isinstance(model.input, StructureInput):
        return _matrix_rows(model.input, model.kind, model.checker.read(rows).texts)
    is_array = isinstance(rows, np.ndarray)
    cells = [[float(cell) if isinstance(cell, np.floating) and not is_array else cell for cell in row] for row in rows]
    cells = [list(map(_as_coded, model.features, row)) for row in cells]
    categories = [feature.codes or feature.categories for feature in model.features]
    types = [feature.type for feature in model.features]
    if (
        model.named and "feature_names" not in model.provenance
    ):  # it was fitted on a data frame, so its owner has a library for them
        columns = dict(zip(model.feature_names, map(list, zip(*cells, strict=True)), strict=True))
        if not find_spec("pandas"):
            return import_module("polars").DataFrame(columns)
        pandas = import_module("pandas")
        # Left to itself, pandas turns None among strings into NaN, and a column of gaps into numbers.
        known = zip(model.feature_names, categories, strict=True)
        worded = {name for name, own in known if any(isinstance(category, str) for category in own)}
        return pandas.DataFrame(columns | {name: pandas.Series(columns[name], dtype=object) for name in worded})
    if types == ["text"]:
        return [text for (text,) in cells]
    has_text = any(isinstance(cell, str) for row in (*cells, *categories) for cell in row)
    return np.array(cells, dtype=object if has_text else rows.dtype if is_array else np.float64)


def _as_coded(feature: Feature, cell: Any) -> Any:
    if not feature.codes or (cell is None and feature.keeps_none):
        return cell
    return np.nan if plain(cell) is None else feature.codes[feature.categories.index(cell)]


def _matrix_rows(taken: StructureInput, kind: str, items: list[Any]) -> np.ndarray:
    """Their kernel values with all the training rows, or their distances from them."""
    index = Structures(taken.kernel, taken.training.texts).index
    return index.values(items) if kind == "svm" else index.distances(items)


def _compare(estimator: Any, model: Model, rows: Any, finest: np.ndarray | None = None) -> None:
    """`finest` is the estimator's finest answers to these rows, if it has been asked already."""
    known = {} if finest is None else {_finest_method(estimator, model): finest}
    batch = model.checker.read(rows)
    ours = evaluate(model, batch)
    tolerance = 1e-4 if model.precision > 1e-10 else 1e-6
    wanted = {"predict": ours.answers, "decision_function": ours.scores, "predict_proba": ours.probabilities}
    if ours.distances is not None:
        _compare_distances(estimator, model, rows, ours.distances, tolerance)
        return
    by_pair = len(model.classes) > 2 and model.rule is None and _scores_by_pair(estimator)
    for method, numbers in wanted.items():
        if numbers is None or not hasattr(estimator, method) or (method == "decision_function" and by_pair):
            continue
        theirs = known[method] if method in known else _ask(estimator, method, model, rows)
        if method == "predict_proba" and theirs.ndim == 1:  # pyGAM gives only the later class's
            numbers = numbers[:, 1]
        if method == "predict" and model.classes:
            numbers = np.array(model.labels(numbers), dtype=object)
            names = dict(zip(model.class_codes, model.classes, strict=False))
            theirs = np.array([names.get(label, label) for label in theirs.tolist()], dtype=object)
            differing = numbers != theirs
        else:
            gaps = np.abs(numbers - theirs.reshape(numbers.shape)).reshape(len(rows), -1)
            differing = ~(gaps.max(axis=1) <= tolerance * max(np.abs(numbers).max(), 1))
        for row in np.flatnonzero(differing).tolist():
            if not is_close_call(model, batch[row : row + 1], tolerance):
                raise _disagreement(rows[row], method, theirs[row], numbers[row])


def _compare_distances(estimator: Any, model: Model, rows: list[list[Any]], ours: Dense, tolerance: float) -> None:
    """Not the rows, since any of several equally near ones is right. scikit-learn rounds as |a|^2 - 2ab + |b|^2."""
    theirs, member = _ask(estimator, "kneighbors", model, rows), model.members[0]
    blur = 32 * model.precision * max(float(squared_norms(member.examples).max()), 1)
    agree = np.abs(ours**2 - theirs**2) <= tolerance * ours**2 + blur
    for row in np.flatnonzero(~agree.all(axis=1)).tolist():
        model.pipeline.points(one := model.checker.read([rows[row]]))  # the steps mark a close call of their own
        if not one.close_call:
            raise _disagreement(rows[row], "kneighbors", theirs[row], ours[row])


def _disagreement(instance: Any, method: str, theirs: Any, ours: Any) -> UnsupportedModelError:
    return UnsupportedModelError(
        f"kernelglass does not answer as this estimator does: for the instance "
        f"{instance!s:.200}, {method} gives {theirs!s:.100} and we get {ours!s:.100}. "
        "If nothing changed the estimator's behaviour after it was fitted, please report this as a bug."
    )


def _nearest_distances(estimator: Any, instances: Any, k: int) -> Any:
    """A pipeline does not hand `kneighbors` on."""
    while hasattr(estimator, "steps"):
        for _, step in estimator.steps[:-1]:
            instances = instances if step in (None, "passthrough") else step.transform(instances)
        estimator = estimator.steps[-1][1]
    return estimator.kneighbors(instances, k)[0]


def is_close_call(model: Model, one: Batch, tolerance: float) -> bool:
    """Whether a tie or rounding may give scikit-learn another answer for this instance."""
    spaces = zip(model.members, model.pipeline.points(one), strict=True)
    # Exactly on a threshold, as a share of votes often is, there is no rounding to excuse.
    if model.threshold is not None and 0 < np.abs(evaluate(model, one).ranking()).max() <= tolerance:
        return True
    return one.close_call or any(member.estimator.close_calls(points, tolerance)[0] for member, points in spaces)


def _scores_by_pair(estimator: Any) -> bool:
    """Our scores are always in scikit-learn's default shape, one for each class."""
    if hasattr(estimator, "decision_function_shape"):
        return bool(estimator.decision_function_shape == "ovo")
    if hasattr(estimator, "steps"):
        return _scores_by_pair(estimator.steps[-1][1])
    inner = getattr(estimator, "best_estimator_", getattr(estimator, "estimator", None))
    return inner is not None and _scores_by_pair(inner)


def _ask(estimator: Any, method: str, model: Model, rows: list[list[Any]]) -> np.ndarray:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they would be about our instances, and not the user's
            if method == "kneighbors":
                return _nearest_distances(estimator, _as_fitted(model, rows), model.members[0].estimator.usual_count)
            return np.asarray(getattr(estimator, method)(_as_fitted(model, rows)))  # anew: a step may overwrite them
    except MemoryError:
        raise
    except Exception as error:
        raise UnsupportedModelError(
            f"the estimator's own {method} failed on the instances that check it ({error!r:.300}). "
            "Save it with joblib.dump and use kernelglass import, which makes no such check."
        ) from error
