"""The table of scikit-learn transformers, and the two that are made of others."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from kernelglass.features.steps.compose import Branch, Branches, Chain
from kernelglass.features.steps.scaling import Stretch
from kernelglass.features.steps.step import Step
from kernelglass.formats.sklearn import categorical, numeric
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.numeric import Mapped

PIPELINES = ("sklearn.pipeline.Pipeline",)


def _is_word(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def pipeline_steps(pipeline: Fitted) -> list[Fitted]:
    steps = [(name, step) for name, step in pipeline["steps"] if step is not None and not _is_word(step, "passthrough")]
    return [pipeline.child(name, step) for name, step in steps]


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


def _column_transformer(transformer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    branches, outputs, readers = [], [], Counter[int]()
    weights = transformer.get("transformer_weights") or {}
    for name, inner, _ in transformer["transformers_"]:
        positions = np.array(transformer["_transformer_to_input_indices"].get(name, ()), dtype=np.int64)
        if _is_word(inner, "drop") or not positions.size:
            continue
        transformer.expect(positions.ndim == 1 and positions.min() >= -len(columns), "a list of columns")
        chosen = [columns[position] for position in positions]
        readers.update(positions.tolist())
        inners = [] if _is_word(inner, "passthrough") else [transformer.child(name, inner)]
        step, made = map_in_turn(inners, chosen, tracer)
        if weights.get(name) is not None:
            step, made = chained(step, Stretch(np.full(len(made), float(weights[name])))), tracer.as_numbers(made)
        branches.append(Branch(positions % len(columns), step, len(made)))
        outputs += made
    for position, count in readers.items():
        tracer.use(columns[position]).shared |= count > 1
    return Branches(len(columns), tuple(branches)), outputs


TRANSFORMERS: dict[str, Callable[[Fitted, list[Column], Tracer], Mapped]] = {
    **dict.fromkeys(PIPELINES, _pipeline),
    "sklearn.compose._column_transformer.ColumnTransformer": _column_transformer,
    "sklearn.decomposition._pca.PCA": numeric.pca,
    "sklearn.impute._base.SimpleImputer": categorical.simple_imputer,
    "sklearn.preprocessing._data.MaxAbsScaler": numeric.max_abs_scaler,
    "sklearn.preprocessing._data.MinMaxScaler": numeric.min_max_scaler,
    "sklearn.preprocessing._data.Normalizer": numeric.normalizer,
    "sklearn.preprocessing._data.RobustScaler": numeric.robust_scaler,
    "sklearn.preprocessing._data.StandardScaler": numeric.standard_scaler,
    "sklearn.preprocessing._encoders.OneHotEncoder": categorical.one_hot_encoder,
    "sklearn.preprocessing._encoders.OrdinalEncoder": categorical.ordinal_encoder,
    "sklearn.preprocessing._function_transformer.FunctionTransformer": numeric.function_transformer,
}


def refuse_unknown_step(transformer: Fitted) -> None:
    if transformer.class_name not in TRANSFORMERS:
        advice = "Replace it with a supported step (docs/models.md), or apply it to the data outside the model."
        transformer.refuse(f"the class {shown(transformer.record)}", advice)


def map_transformer(transformer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    refuse_unknown_step(transformer)
    transformer.expect(transformer.get("n_features_in_", len(columns)) == len(columns), "the number of its inputs")
    tracer.count_work(len(columns))
    return TRANSFORMERS[transformer.class_name](transformer, columns, tracer)
