"""The table of scikit-learn transformers, and those that are made of others."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps import categorical, donors, numeric, ranges, selectors, splines, text
from kernelglass.formats.sklearn.steps.in_place import refuse_overwritten_branches
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.steps.compose import Branch, Branches, Chain
from kernelglass.inputs.steps.scaling import Stretch
from kernelglass.inputs.steps.step import Step

PIPELINES = ("sklearn.pipeline.Pipeline", "imblearn.pipeline.Pipeline")
_UNION = "sklearn.pipeline.FeatureUnion"
_FROZEN = "sklearn.frozen._frozen.FrozenEstimator"
_SAMPLERS = (
    "imblearn.over_sampling.",
    "imblearn.under_sampling.",
    "imblearn.combine.",
    "imblearn.base.FunctionSampler",
)


def _is_word(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _all_steps(pipeline: Fitted) -> list[Fitted]:
    steps = [(name, step) for name, step in pipeline["steps"] if step is not None and not _is_word(step, "passthrough")]
    return [pipeline.child(name, step) for name, step in steps]


def pipeline_steps(pipeline: Fitted) -> list[Fitted]:
    """The steps that run at prediction time, which samplers do not."""
    return [step for step in _all_steps(pipeline) if not step.class_name.startswith(_SAMPLERS)]


def has_sampler(pipeline: Fitted) -> bool:
    """Whether one of its own steps added, dropped or reordered training rows."""
    return any(step.class_name.startswith(_SAMPLERS) for step in _all_steps(pipeline))


def chained(*steps: Step) -> Step:
    flat = [inner for step in steps for inner in (step.steps if isinstance(step, Chain) else (step,))]
    return flat[0] if len(flat) == 1 else Chain(tuple(flat))


def map_in_turn(transformers: list[Fitted], columns: list[Column], tracer: Tracer) -> Mapped:
    steps = []
    for transformer in transformers:
        step, columns = map_transformer(transformer, columns, tracer)
        steps.append(step)
    return chained(*steps), columns


def _pipeline(pipeline: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    return map_in_turn(pipeline_steps(pipeline), columns, tracer)


def _side_by_side(
    parent: Fitted, members: list[tuple[Any, Any, np.ndarray]], columns: list[Column], tracer: Tracer
) -> Mapped:
    """`members` holds each branch's name, its transformer and the positions of its columns."""
    branches, outputs, readers = [], [], Counter[int]()
    weights = parent.get("transformer_weights") or {}
    given_sparse, any_sparse = tracer.sparsity.sparse, False
    for name, inner, positions in members:
        if inner is None or _is_word(inner, "drop") or not positions.size:
            continue
        parent.expect(positions.ndim == 1 and positions.min() >= -len(columns), "a list of columns")
        chosen = [columns[position] for position in positions]
        readers.update(positions.tolist())
        inners = [] if _is_word(inner, "passthrough") else [parent.child(name, inner)]
        tracer.sparsity.sparse = given_sparse
        step, made = map_in_turn(inners, chosen, tracer)
        any_sparse |= tracer.sparsity.sparse
        if weights.get(name) is not None:
            step, made = chained(step, Stretch(np.full(len(made), float(weights[name])))), tracer.as_numbers(made)
        branches.append(Branch(positions % len(columns), step, len(made)))
        outputs += made
    tracer.sparsity.sparse = any_sparse
    refuse_overwritten_branches(parent, {name: set(positions.tolist()) for name, _, positions in members})
    for position, count in readers.items():
        tracer.use(columns[position]).shared |= count > 1
    return Branches(len(columns), tuple(branches)), outputs


def _column_transformer(transformer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    members = [
        (name, inner, np.array(transformer["_transformer_to_input_indices"].get(name, ()), dtype=np.int64))
        for name, inner, _ in transformer["transformers_"]
    ]
    return _side_by_side(transformer, members, columns, tracer)


def _feature_union(union: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    everything = np.arange(len(columns))
    return _side_by_side(
        union, [(name, inner, everything) for name, inner in union["transformer_list"]], columns, tracer
    )


def _frozen(wrapper: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    before, tracer.frozen = tracer.frozen, True
    mapped = map_transformer(wrapper.child("estimator", wrapper["estimator"]), columns, tracer)
    tracer.frozen = before
    return mapped


def input_readers(step: Fitted) -> list[Fitted]:
    """The steps that may have a record of `step`'s input, best first. Wrappers keep none of their own."""
    if step.class_name in PIPELINES:
        inners = pipeline_steps(step)
    elif step.class_name == _FROZEN:
        inners = [step.child("estimator", step["estimator"])]
    elif step.class_name == _UNION:
        inners = [step.child(name, inner) for name, inner in step["transformer_list"] if isinstance(inner, Record)]
    elif step.class_name == selectors.FROM_MODEL:
        return [selectors.with_record_of_input(step)]
    else:
        return [step]
    return [reader for inner in inners for reader in input_readers(inner)]


TRANSFORMERS: dict[str, Callable[[Fitted, list[Column], Tracer], Mapped]] = {
    **dict.fromkeys(PIPELINES, _pipeline),
    **dict.fromkeys(selectors.SELECTORS, selectors.select),
    _UNION: _feature_union,
    _FROZEN: _frozen,
    numeric.DISCRIMINANT: numeric.linear_discriminants,
    text.COUNT_VECTORIZER: text.count_vectorizer,
    text.TFIDF_VECTORIZER: text.tfidf_vectorizer,
    "sklearn.feature_extraction.text.TfidfTransformer": text.tfidf_transformer,
    "sklearn.compose._column_transformer.ColumnTransformer": _column_transformer,
    "sklearn.decomposition._pca.PCA": numeric.pca,
    "sklearn.decomposition._truncated_svd.TruncatedSVD": numeric.truncated_svd,
    "sklearn.impute._base.SimpleImputer": categorical.simple_imputer,
    "sklearn.impute._knn.KNNImputer": donors.knn_imputer,
    "sklearn.preprocessing._data.Binarizer": ranges.binarizer,
    "sklearn.preprocessing._data.MaxAbsScaler": numeric.max_abs_scaler,
    "sklearn.preprocessing._data.MinMaxScaler": numeric.min_max_scaler,
    "sklearn.preprocessing._data.Normalizer": numeric.normalizer,
    "sklearn.preprocessing._data.PowerTransformer": numeric.power_transformer,
    "sklearn.preprocessing._data.QuantileTransformer": ranges.quantile_transformer,
    "sklearn.preprocessing._data.RobustScaler": numeric.robust_scaler,
    "sklearn.preprocessing._data.StandardScaler": numeric.standard_scaler,
    "sklearn.preprocessing._discretization.KBinsDiscretizer": ranges.k_bins_discretizer,
    "sklearn.preprocessing._encoders.OneHotEncoder": categorical.one_hot_encoder,
    "sklearn.preprocessing._encoders.OrdinalEncoder": categorical.ordinal_encoder,
    "sklearn.preprocessing._function_transformer.FunctionTransformer": numeric.function_transformer,
    "sklearn.preprocessing._polynomial.PolynomialFeatures": numeric.polynomial_features,
    "sklearn.preprocessing._polynomial.SplineTransformer": splines.spline_transformer,
    "sklearn.preprocessing._target_encoder.TargetEncoder": categorical.target_encoder,
}


def refuse_unknown_step(transformer: Fitted) -> None:
    if transformer.class_name not in TRANSFORMERS:
        advice = "Replace it with a supported step (docs/models.md), or apply it to the data outside the model."
        transformer.refuse(f"the class {shown(transformer.record)}", advice)


def map_transformer(transformer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    refuse_unknown_step(transformer)
    transformer.expect(transformer.get("n_features_in_", len(columns)) == len(columns), "the number of its inputs")
    tracer.count_work(len(columns))
    mapped = TRANSFORMERS[transformer.class_name](transformer, columns, tracer)
    tracer.sparsity.passed(transformer)
    return mapped
