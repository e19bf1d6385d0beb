"""Maps whatever has a `predict`: an estimator or an ensemble of them, bare or in wrappers."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelglass.families.additive.read import ebm
from kernelglass.families.linear.model import LinearModel, LinearModelOfSplines
from kernelglass.formats.sklearn.calibration import CALIBRATED, folds_of, map_calibrator, saw_all_rows
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.opaque import refuse_opaque
from kernelglass.formats.sklearn.precomputed import refuse_precomputed, require_precomputed
from kernelglass.formats.sklearn.readers import readers
from kernelglass.formats.sklearn.steps.in_place import refuse_overwriting
from kernelglass.formats.sklearn.steps.numeric import DISCRIMINANT
from kernelglass.formats.sklearn.steps.text import TEXT_VECTORIZERS
from kernelglass.formats.sklearn.steps.transformers import (
    PIPELINES,
    TRANSFORMERS,
    chained,
    has_sampler,
    input_readers,
    map_in_turn,
    refuse_unknown_step,
)
from kernelglass.formats.sklearn.wrappers import layers, unwrapped
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.strings import Strings
from kernelglass.model import REST, Member
from kernelglass.model.deciding.calibration import Calibrated, Fold, TemperatureCalibrator
from kernelglass.model.deciding.ensembles import OneMember, OneVsRest, Rule

_MOST_FEATURES = 2**22
_ONE_VS_REST = "sklearn.multiclass.OneVsRestClassifier"


@dataclass(frozen=True)
class Predictor:
    title: str
    preprocessing: Step
    members: tuple[Member, ...]
    rule: Rule
    classes: tuple[Any, ...]
    resampled: bool = False
    outlier_label: Any = None


def map_predictor(predictor: Fitted, columns: list[Column], tracer: Tracer, first_member: int = 0) -> Predictor:
    *transformers, estimator = unwrapped(predictor)
    step, columns = map_in_turn(transformers, columns, tracer)
    tracer.count_work(len(columns))
    mapper = {CALIBRATED: _calibrated, _ONE_VS_REST: _one_vs_rest}.get(estimator.class_name, _single)
    mapped = mapper(estimator, columns, tracer, first_member)
    if any(layer.class_name in PIPELINES and has_sampler(layer) for layer in layers(predictor)):
        if mapped.members[0].estimator.task == "search":
            estimator.refuse("a sampler before a search", "Its answers could be made-up rows. Fit it without.")
        mapped = replace(mapped, members=_without_rows(mapped.members), resampled=True)
    return replace(mapped, preprocessing=chained(step, mapped.preprocessing))


def _without_rows(members: tuple[Member, ...]) -> tuple[Member, ...]:
    return tuple(replace(member, training_rows=None) for member in members)


def _single(fitted: Fitted, columns: list[Column], tracer: Tracer, first_member: int) -> Predictor:
    _refuse_unknown_estimator(fitted)
    if tracer.precomputed is None:
        refuse_precomputed(fitted)
    else:
        require_precomputed(fitted)
        tracer.precomputed.append(fitted)
    reader = readers()[fitted.class_name]
    estimator, training_rows = reader.estimator(fitted)
    if tracer.has_splines and isinstance(estimator, LinearModel):
        estimator = LinearModelOfSplines(estimator.task, estimator.link, estimator.intercepts, estimator.coefficients)
    tracer.sparsity.reached(fitted)
    entry, columns = reader.entry_step(fitted, columns, tracer)
    columns = tracer.as_numbers(columns) if estimator.traits.takes_missing else tracer.as_complete_numbers(columns)
    owners = np.array([column.owner for column in columns], dtype=np.int64)
    member = Member(estimator, owners, Strings.of(column.name for column in columns), training_rows)
    classes = reader.classes(fitted) if estimator.traits.class_count else ()
    label = reader.outlier_label(fitted)
    return Predictor(fitted.title, entry, (member,), OneMember(first_member), classes, outlier_label=label)


def _map_each(
    ensemble: Fitted, classifiers: list[Fitted], columns: list[Column], tracer: Tracer, first_member: int
) -> list[Predictor]:
    refuse_overwriting(ensemble, [(each.path[-1], each.record) for each in classifiers])
    mapped = []
    for classifier in classifiers:
        mapped.append(map_predictor(classifier, columns, tracer, first_member))
        first_member += len(mapped[-1].members)
        if not mapped[-1].classes:
            ensemble.refuse(f"{mapped[-1].title} inside it", "Only a classifier can stand there; serve others alone.")
        if mapped[-1].outlier_label is not None:
            ensemble.refuse(f"{mapped[-1].title} with an outlier_label inside it", "Serve it alone, or without one.")
    return mapped


def _ensemble(
    fitted: Fitted, inner: list[Predictor], class_maps: list[tuple[int, ...]], rule: Rule, keep_rows: bool = True
) -> Predictor:
    """`class_maps` take each inner predictor's class positions to the ensemble's."""
    alone = len(inner) == 1
    members = tuple(
        replace(
            member,
            preprocessing=member.preprocessing if alone else chained(each.preprocessing, member.preprocessing),
            classes=tuple(own if own == REST else class_map[own] for own in member.class_positions),
        )
        for each, class_map in zip(inner, class_maps, strict=True)
        for member in each.members
    )
    return Predictor(
        title=f"{fitted.title}({inner[0].title})",
        preprocessing=inner[0].preprocessing if alone else Chain(),
        members=members if keep_rows else _without_rows(members),
        rule=rule,
        classes=fitted.classes(),
        resampled=inner[0].resampled,
    )


def _one_vs_rest_classifiers(ensemble: Fitted) -> list[Fitted]:
    return [ensemble.child(f"class {i}", each) for i, each in enumerate(ensemble["estimators_"])]


def _one_vs_rest(ensemble: Fitted, columns: list[Column], tracer: Tracer, first_member: int) -> Predictor:
    if ensemble.child("label_binarizer_", ensemble["label_binarizer_"])["y_type_"] not in ("binary", "multiclass"):
        ensemble.refuse("more than one label for a row", "Fit one model for each label.")
    inner = _map_each(ensemble, _one_vs_rest_classifiers(ensemble), columns, tracer, first_member)
    count = len(ensemble.classes())
    own_classes = [1] if count == 2 else range(count)
    ensemble.expect(len(inner) == len(own_classes) and all(len(each.classes) == 2 for each in inner), "estimators_")
    rule = OneVsRest(tuple(each.rule for each in inner), ties_to_last=count > 2 and ensemble.release < (1, 8))
    return _ensemble(ensemble, inner, [(REST, own) for own in own_classes], rule)


def _calibrated(ensemble: Fitted, columns: list[Column], tracer: Tracer, first_member: int) -> Predictor:
    pieces, classifiers = zip(*folds_of(ensemble), strict=True)
    inner, classes = _map_each(ensemble, list(classifiers), columns, tracer, first_member), ensemble.classes()
    folds = []
    for piece, classifier, each in zip(pieces, classifiers, inner, strict=True):
        count = len(each.classes)
        if each.rule.decided_by == "probability":
            ensemble.refuse("calibrating a calibrated model", "Calibrate once.")
        if count > 2 and layers(classifier)[-1].get("decision_function_shape") == "ovo":
            ensemble.refuse('an SVM with decision_function_shape="ovo"', 'Its pairs are taken for classes: use "ovr".')
        calibrator = map_calibrator(piece, count if count > 2 else 1)
        if isinstance(calibrator, TemperatureCalibrator) and count != len(classes):
            ensemble.refuse("temperature scaling with a fold that lacks a class", "Use stratified folds.")
        # For temperature scaling, the classifier may have been fitted on the classes' positions.
        positions = range(count) if count == len(classes) else map(classes.index, each.classes)
        folds.append(Fold(each.rule, calibrator, tuple(positions)))
    rule = Calibrated(tuple(folds), len(classes))
    return _ensemble(ensemble, inner, [fold.classes for fold in folds], rule, saw_all_rows(ensemble, classifiers[0]))


def _refuse_unknown_estimator(estimator: Fitted) -> None:
    if estimator.class_name in TRANSFORMERS and estimator.class_name != DISCRIMINANT:
        advice = "Save the whole Pipeline, with the model as its last step."
        estimator.refuse("a transformer without an estimator", advice)
    if estimator.class_name not in readers():
        refuse_opaque(estimator)
        advice = "Use one of the estimators in docs/models.md."
        estimator.refuse(f"the class {shown(estimator.record)}", advice)


def _first_path(predictor: Fitted) -> list[Fitted]:
    """The steps from the input to the first estimator."""
    *transformers, last = unwrapped(predictor)
    steps = [inner for transformer in transformers for inner in input_readers(transformer)]
    if last.class_name == CALIBRATED:
        return steps + _first_path(folds_of(last)[0][1])
    return steps + (_first_path(_one_vs_rest_classifiers(last)[0]) if last.class_name == _ONE_VS_REST else [last])


def input_names(root: Fitted) -> tuple[list[str], bool]:
    """The features' names, and whether they are the user's own."""
    *transformers, estimator = _first_path(root)
    _refuse_unknown_estimator(estimator)
    for transformer in transformers:
        refuse_unknown_step(transformer)
    # A step that keeps no record of its input, as a Normalizer may not, leaves the columns as they are.
    telling = (s for s in transformers if s.get("n_features_in_") is not None or s.class_name in TEXT_VECTORIZERS)
    first = next(telling, estimator)
    if first.class_name in TEXT_VECTORIZERS:
        return ["text"], False
    # An ensemble or a search may have passed an array on, and kept the names itself.
    names = first.get("feature_names_in_", root.get("feature_names_in_"))
    if names is not None and not ebm.made_up(names):
        first.expect(all(isinstance(name, str) for name in names), "feature_names_in_")
        return list(names), True
    count = first.get("n_features_in_") or readers()[estimator.class_name].estimator(estimator)[0].traits.width
    first.expect(isinstance(count, int) and 0 < count <= _MOST_FEATURES, "n_features_in_")
    return [f"x{j}" for j in range(count)], False
