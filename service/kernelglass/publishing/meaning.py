"""Tells a model what only its app knew: the names of its features, of a column's codes, and of its classes."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError
from kernelglass.formats.libsvm.width import with_width
from kernelglass.inputs.cells import Categories, CellError, plain
from kernelglass.inputs.schema import Category, Feature, is_plain
from kernelglass.inputs.steps.compose import Branch, Branches, Chain
from kernelglass.inputs.steps.curves import Sources
from kernelglass.inputs.steps.encoding import EncodedColumn, Encoder, Recode
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.steps.text import CountTerms
from kernelglass.inputs.strings import Strings
from kernelglass.model import MIXED, Model

_NO_COLUMNS = "a model of strings, trees or graphs has no columns to name or code. Leave the features and codes out."
_NUMBERED = re.compile(r"(?<![^*])x\d+(?![^=*^ ])")  # x3 in "x3", "x3=1", "x0*x3" and "x3 is missing"
_ROUNDING = 1e-4  # of a code that has been through a scaler and back


def with_meaning(model: Model, features: Any = None, codes: Any = None, class_names: Any = None) -> Model:
    """The model answers as before, to names in place of codes, and with them."""
    if not model.input.has_columns and (features is not None or codes is not None):
        raise InvalidInputError(_NO_COLUMNS)
    if features is not None:
        model = _with_feature_names(model, _checked_names(features))
    if codes is not None:
        if not isinstance(codes, Mapping):
            raise InvalidInputError('give the codes by column, as in {"sex": {"male": 0, "female": 1}}.')
        model = _with_codes(model, codes)
    return model if class_names is None else _with_class_names(model, class_names)


def _with_class_names(model: Model, names: Any) -> Model:
    """Each class keeps its place, so scores, probabilities and a threshold keep their meaning."""
    if not model.classes:
        raise InvalidInputError(f"a {model.task} model has no classes to name. Leave the class names out.")
    if not isinstance(names, Mapping):
        raise InvalidInputError('give each class with its name, as in {0: "died", 1: "lived"}.')
    labels = tuple(dict.fromkeys(label for label in (*model.classes, model.outlier_label) if label is not None))
    reader, found = Categories(Feature("class", "category", categories=labels)), dict[Any, Category]()
    for key, name in names.items():
        try:
            label = labels[int(reader.read(plain(key), hidden=False)[0])]
        except CellError:
            raise InvalidInputError(
                f"{quoted(plain(key))} is no class of the model. It has {listed(labels)}."
            ) from None
        if label in found:
            raise InvalidInputError(f"the class {quoted(label)} is named twice. Keep one name.")
        found[label] = _checked_label(name, f"the class {quoted(label)}")
    if unnamed := [label for label in model.classes if label not in found]:
        raise InvalidInputError(f"the class names leave out {listed(unnamed)}. Name each of {listed(model.classes)}.")
    _refuse_repeats([found.get(label, label) for label in labels], "classes")
    return replace(
        model,
        classes=tuple(found[label] for label in model.classes),
        class_codes=model.class_codes or model.classes,
        outlier_label=found.get(model.outlier_label, model.outlier_label),
    )


def _checked_label(name: Any, owner: str) -> Category:
    name = plain(name)
    if not is_plain(name) or not str(name).strip():
        raise InvalidInputError(f"{quoted(name)} cannot be the name of {owner}. Give it some text.")
    return name


def _refuse_repeats(names: list[Any], what: str) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise InvalidInputError(f"two {what} are called {quoted(name)}. Give each its own name.")
        seen.add(name)


def _checked_names(features: Any) -> list[str]:
    if isinstance(features, str | bytes | set | frozenset | Mapping) or not hasattr(features, "__len__"):
        raise InvalidInputError('give the features as a list in the order of the fit, as in ["age", "sex"].')
    names = list(map(plain, features))
    for place, name in enumerate(names, 1):
        if not isinstance(name, str) or not is_plain(name) or not name.strip():
            raise InvalidInputError(f"{quoted(name)} cannot be the name of feature {place}. Give it some text.")
    _refuse_repeats(names, "features")
    return names


def _with_feature_names(model: Model, names: list[str]) -> Model:
    if model.named:
        if tuple(names) == model.feature_names:
            return model
        raise InvalidInputError(
            f"the model has its own names, {listed(model.feature_names)}. Leave the features' names out."
        )
    if model.features[-1].open_ended:
        model = with_width(model, len(names))
    if len(names) != len(model.features):
        raise InvalidInputError(
            f"the model takes {len(model.features):,} features, and {len(names):,} are named. Name every column of "
            "the fit, in its order, without the target."
        )
    aliases = [feature.alias for feature in model.features]
    if moved := [name for name, alias in zip(names, aliases, strict=True) if name != alias and name in aliases]:
        raise InvalidInputError(f"the model's signature has {listed(moved)} in another place: {listed(aliases)}.")
    features = tuple(
        replace(feature, name=name, alias=None if names == aliases else feature.alias)
        for feature, name in zip(model.features, names, strict=True)
    )
    new = dict(zip(model.feature_names, names, strict=True))

    def renamed(column: str) -> str:
        return new.get(column) or _NUMBERED.sub(lambda found: new.get(found[0], found[0]), column)

    model = _with_column_names(model, renamed)
    members = tuple(replace(each, preprocessing=_renamed_step(each.preprocessing, renamed)) for each in model.members)
    return replace(
        model,
        features=features,
        named=True,
        preprocessing=_renamed_step(model.preprocessing, renamed),
        members=members,
        provenance=model.provenance | {"feature_names": "given"},
    )


def _with_column_names(model: Model, renamed: Callable[[str], str]) -> Model:
    """The words of a text stay as they are."""
    words = {at for at, feature in enumerate(model.features) if feature.is_text}
    words |= {MIXED} if words else set()
    members = []
    for member in model.members:
        columns = zip(member.column_names, member.owners.tolist(), strict=True)
        names = Strings.of(name if owner in words else renamed(name) for name, owner in columns)
        members.append(replace(member, column_names=names))
    return replace(model, members=tuple(members))


def _renamed_step(step: Any, renamed: Callable[[str], str]) -> Any:
    """Some steps keep names for their messages."""
    match step:
        case Chain():
            return Chain(tuple(_renamed_step(inner, renamed) for inner in step.steps))
        case Branches():
            branches = (replace(branch, step=_renamed_step(branch.step, renamed)) for branch in step.branches)
            return replace(step, branches=tuple(branches))
        case CountTerms():
            return replace(step, feature=renamed(step.feature))
    if isinstance(step, Encoder):
        columns = (replace(column, feature=column.feature and renamed(column.feature)) for column in step.columns)
        return replace(step, columns=tuple(columns))  # type: ignore[type-var]
    if isinstance(sources := getattr(step, "sources", None), Sources):
        return replace(step, sources=replace(sources, names=Strings.of(map(renamed, sources.names))))
    return step


def _with_codes(model: Model, codes: Mapping[Any, Any]) -> Model:
    places = {feature.alias: at for at, feature in enumerate(model.features) if feature.alias is not None}
    places |= {name: at for at, name in enumerate(model.feature_names)}
    features, recoded, columns = list(model.features), set[int](), dict[str, str]()
    for name, given in codes.items():
        if name not in places:
            advice = "" if model.named else " To call them otherwise, name them with --features, or features=."
            raise InvalidInputError(
                f"there are codes for {quoted(name)}, which is none of the model's features: "
                f"{listed(model.feature_names)}.{advice}"
            )
        at = places[name]
        feature, own = features[at], _checked_codes(name, given)
        if feature.type == "number":
            _refuse_other_values(model, at, list(own.values()))
            features[at] = _as_category(feature, own)
            recoded.add(at)
        elif feature.type == "category" and not any(isinstance(each, str) for each in feature.categories):
            features[at] = _with_named_categories(feature, own)
            columns |= {
                f"{feature.name}={code}": f"{feature.name}={category}"
                for code, category in zip(feature.categories, features[at].categories, strict=False)
            }
        elif feature.type != "unused":
            raise InvalidInputError(f"the model takes words for {quoted(name)} already. Leave its codes out.")
    model = _with_column_names(model, lambda column: columns.get(column, column))
    if not recoded:
        return replace(model, features=tuple(features))
    training = model.training
    if training is not None:
        values = training.values.copy()
        for at in recoded:
            values[:, at] = _positions(features[at], values[:, at])
        training = replace(training, values=values)
    steps = Chain((_coding(features, recoded), model.preprocessing))
    return replace(model, features=tuple(features), preprocessing=steps, training=training)


def _checked_codes(column: str, given: Any) -> dict[Category, float]:
    if not isinstance(given, Mapping) or not given:
        raise InvalidInputError(f'give each value of {quoted(column)} with its code, as in {{"male": 0, "female": 1}}.')
    codes = {}
    for name, code in given.items():
        name, code = _checked_label(name, f"a value of {quoted(column)}"), plain(code)
        if not isinstance(code, int | float) or not abs(code) < 2**53:
            raise InvalidInputError(
                f"the code of {quoted(name)} in {quoted(column)} must be a number, and is {quoted(code)}. "
                "The value comes first, and then its code."
            )
        codes[name] = code
    return codes


def _refuse_other_values(model: Model, at: int, codes: list[float]) -> None:
    """Values between codes may come from an imputer or a sampler. Those beyond them show a mistake."""
    low, high = float(model.profile.low[at]), float(model.profile.high[at])
    slack = _ROUNDING * max(1, *map(abs, codes))
    if low < min(codes) - slack or high > max(codes) + slack:
        raise InvalidInputError(
            f"the codes of {quoted(model.feature_names[at])} go from {min(codes):g} to {max(codes):g}, but the model "
            f"was fitted on values from {low:g} to {high:g}. Give every code, check the order of the features, and "
            "join any scaler to the model."
        )


def _as_category(feature: Feature, codes: dict[Category, float]) -> Feature:
    if (marker := feature.missing_code) is not None and marker not in codes.values():
        codes = {**codes, marker: marker}  # the training data has it where a value is missing
    numbers = tuple(codes.values())
    missing = next((float(at) for at, code in enumerate(numbers) if code == feature.missing_code), None)
    category = replace(feature, type="category", categories=tuple(codes), codes=numbers)
    return replace(category, missing_code=missing, center=None, spread=None)


def _with_named_categories(feature: Feature, codes: dict[Category, float]) -> Feature:
    """For codes that the model's own encoder takes as categories. Each keeps its position."""
    names: dict[Any, Category] = {code: name for name, code in codes.items()}
    if len(names) < len(codes):
        raise InvalidInputError(
            f"two values of {quoted(feature.name)} have one code, and the model's encoder has one category for each "
            "code. Keep one of them."
        )
    if unnamed := [code for code in feature.categories if code not in names]:
        raise InvalidInputError(f"the codes of {quoted(feature.name)} leave out {listed(unnamed)}. Give every code.")
    unseen = [code for code in names if feature.takes_unseen and code not in feature.categories]
    order = (*feature.categories, *unseen)
    # Or a caller who still sent a code would get the answer for an unknown category.
    return replace(feature, categories=tuple(names[code] for code in order), codes=order, takes_unseen=False)


def _positions(feature: Feature, values: np.ndarray) -> np.ndarray:
    matches = values[:, None] == np.array(feature.codes)
    if (odd := ~np.isnan(values) & (matches.sum(axis=1) != 1)).any():
        raise InvalidInputError(
            f"the attached rows have {values[odd][0]:g} for {quoted(feature.name)}. Give that code exactly one name."
        )
    return np.where(np.isnan(values), np.nan, matches.argmax(axis=1))


def _coding(features: list[Feature], recoded: set[int]) -> Step:
    """The step that turns these features' categories into their codes, and leaves every column in its place."""
    branches = []
    for is_coded, run in groupby(range(len(features)), recoded.__contains__):
        places = list(run)
        step = Recode(tuple(_encoded_column(features[at]) for at in places)) if is_coded else Chain()
        branches.append(Branch(np.array(places, dtype=np.int64), step, len(places)))
    return Branches(len(features), tuple(branches))


def _encoded_column(feature: Feature) -> EncodedColumn:
    gap = [math.nan] * feature.nullable
    positions = np.array([*range(len(feature.codes)), *gap], dtype=np.float64)
    outputs = np.array([*feature.codes, *gap], dtype=np.float64)
    return EncodedColumn(positions, outputs, math.nan, takes_other=False, feature=feature.name, coded=True)
