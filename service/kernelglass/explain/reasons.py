"""One list of reasons for every family: its attributions, turned so that above 0 speaks for the prediction."""

from collections import defaultdict
from dataclasses import fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.explain.baseline import is_centred
from kernelglass.explain.examples import Entry, attribution_values
from kernelglass.explain.family import Family
from kernelglass.explain.options import ExplainOptions, at_most
from kernelglass.explain.players import word_of
from kernelglass.explain.request import Request
from kernelglass.explain.sides import Sides
from kernelglass.inputs.schema import UNSEEN
from kernelglass.model import Model
from kernelglass.model.deciding.ensembles import OneMember
from kernelglass.model.deciding.turns import turns_of
from kernelglass.model.estimator import Outcome
from kernelglass.numerics.structured.kernel import PATTERNS_LISTED

_VALUES_FOR_A_REASON = 3
_FROM_ZERO = (
    "The reasons are measured from zero, which may be far from any real case, so a feature with large numbers can "
    "lead in every answer. Attach the training data, or give a baseline."
)


def source_options(model: Model, options: ExplainOptions) -> ExplainOptions | None:
    """Those of a second explanation to take the attributions from. None if the caller's own has them all."""
    # A calibration may put any class second, whatever the order of the working.
    any_rival = model.calibration is not None and len(model.classes) > 2
    lists_all = at_most(options.rivals, len(model.classes)) >= len(model.classes) - 1
    if not options.wants("reasons") or (options.wants("attributions") and (lists_all or not any_rival)):
        return None
    return replace(options, include=("attributions",), rivals="all" if any_rival else 1, counterfactual=None)


def source_request(request: Request) -> Request | None:
    if (options := source_options(request.model, request.options)) is None:
        return None
    same = {each.name: getattr(request, each.name) for each in fields(Request)}
    return replace(_SourceRequest(**same), options=options)


class _SourceRequest(Request):
    """Its warnings speak of what the caller asked for."""

    def unavailable_for(self, row: int, reason: str) -> None:
        super().unavailable_for(row, reason.replace("attributions:", "reasons:", 1))

    def unavailable(self, reason: str, feature: str | None = None) -> None:
        super().unavailable(reason.replace("attributions:", "reasons:", 1), feature)


def reply_values(model: Model, options: ExplainOptions) -> int:
    if not model.input.has_columns:
        return _VALUES_FOR_A_REASON * 2 * PATTERNS_LISTED * len(model.members)
    asked = replace(options, include=("attributions",))
    most = max(len(model.features), *(attribution_values(model, member, asked) for member in model.members))
    return _VALUES_FOR_A_REASON * (most + 1)


class Reasons:
    def __init__(self, family: Family, request: Request, outcome: Outcome) -> None:
        self._family, self._request, self._model, self._outcome = family, request, request.model, outcome

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self._model.feature_names)}

    @cached_property
    def _words(self) -> dict[str, set[str]]:
        """Of each text that is split into words. A hidden one counts as a whole."""
        shown = (each for each in self._model.vocabularies if each.feature not in self._request.hidden)
        return {each.feature: each.words for each in shown}

    def of(self, row: int, explanation: Entry, most: int | None = None) -> Entry:
        """`reasons` and `reasons_basis`, from an explanation that has attributions. `most` counts at each end."""
        rival, weighted = self._weighted(row, explanation)
        if not weighted or not all(found for _, found in weighted):
            if self._request.wants("attributions") and self._request.wants("reasons"):
                self._request.unavailable_for(row, "reasons: they are made from attributions, and there are none.")
            return {"reasons": None}
        effects, absent = defaultdict[str, float](float), set[str]()
        for weight, found in weighted:
            absent.update(found.get("absent", ()))
            for key, value in found["values"].items():
                effects[key] += weight * value
        first, ordered = weighted[0][1], sorted(effects.items(), key=lambda each: -each[1])
        if most is not None:
            del ordered[most:-most]
        reasons = [
            {**self._subject(row, key, first["space"]), **({"absent": True} if key in absent else {}), "effect": effect}
            for key, effect in ordered
        ]
        # Each fold has a calibration of its own, so no one number decides.
        one_fold = self._model.calibration is None or self._model.calibration["folds"] == 1
        basis = {
            "rival": rival,
            "baseline": first["baseline"] and first["baseline"]["source"],
            "exact": one_fold and all(found["exact"] for _, found in weighted),
        }
        if basis["baseline"] == "zero" and not self._family.zero_is_neutral and not is_centred(self._model):
            basis["arbitrary"] = True
            if self._request.wants("reasons"):
                batch = self._request.batch
                batch.notes.add("zero_baseline", None, [batch.first_row + row], _FROM_ZERO)
        return {"reasons": reasons, "reasons_basis": basis}

    def _weighted(self, row: int, explanation: Entry) -> tuple[Any, list[tuple[float, Any]]]:
        """The rival, and the attributions that count, each with its signed weight."""
        model, answer = self._model, self._outcome.answers[row]
        own = explanation.get("attributions")
        parts = [] if own else self._family.sides(explanation)
        if not model.classes:
            rival, sign = None, 1.0
            if model.task == "novelty":
                rival, sign = -explanation["prediction"], float(answer)
            elif model.target is not None and model.target.falls_at(answer):
                sign = -1.0
            return rival, [(sign, own)] if own else [(-sign if p.falls else sign, p.attributions) for p in parts]
        if len(model.classes) == 2 and answer in (0, 1):  # an outlier's label may be neither
            prediction, rival = model.classes[answer], model.classes[1 - answer]
            pulls = self._pulls(answer)
            signed = [((1 if p.positive == prediction else -1) * pulls.get(p.member, 0), p.attributions) for p in parts]
            return rival, [(1.0, own)] if own else signed
        if own or not parts:
            return own and own.get("rival"), [(1.0, own)]
        return self._among_many(row, parts)

    def _among_many(self, row: int, parts: list[Sides]) -> tuple[Any, list[tuple[float, Any]]]:
        classes, answer = self._model.classes, self._outcome.answers[row]
        prediction = classes[answer]
        if self._model.calibration is None:
            named = (side for part in parts for side in (part.positive, part.negative))
            rival = next(side for side in named if side not in (prediction, None))
        else:
            order = np.argsort(-self._outcome.ranking()[row], kind="stable")
            rival = classes[order[order != answer][0]]
        own_pulls, rival_pulls = self._pulls(answer), self._pulls(classes.index(rival))
        weighted, is_contrasted = [], False
        for part in parts:
            if part.positive == prediction and part.negative in (rival, None):
                weight = own_pulls.get(part.member, 0.0)
            elif part.positive == rival and part.negative in (prediction, None):
                weight = -(rival_pulls if part.negative is None else own_pulls).get(part.member, 0.0)
            else:
                continue
            weighted.append((weight, part.attributions))
            is_contrasted |= rival in (part.positive, part.negative)
        return rival if is_contrasted else None, weighted

    def _pulls(self, position: int) -> dict[int, float]:
        # LIBSVM's own probabilities can fall as the value rises, which only the turns show.
        if (turns := turns_of(self._model)) is not None and turns.values:
            return {0: 1.0 if turns.rising else -1.0}
        return (self._model.rule or OneMember(0)).pulls(position)

    def _subject(self, row: int, key: str, space: str) -> Entry:
        """What an attribution's key stands for."""
        if space == "patterns":
            return {"feature": self._model.feature_names[0], "pattern": key}
        if key in self._columns and (space == "input" or key not in self._words):
            return {"feature": key, **value_of(self._request, row, self._columns[key])}
        named = word_of(key, self._model, self._words)
        if named is not None and named[1] in self._words[named[0]]:
            return {"feature": named[0], "word": named[1]}
        return {"feature": None, "column": key}


def value_of(request: Request, row: int, column: int) -> Entry:
    batch, feature = request.batch, request.model.features[column]
    if feature.type not in ("number", "category") or feature.name in request.redacted:
        return {}
    code = batch.values.item(row, column)
    if feature.type == "category" and code == UNSEEN:
        return {"value": batch.unseen[batch.first_row + row, column]}
    is_whole = feature.type == "number" and code.is_integer() and abs(code) < 2**53
    return {"value": int(code) if is_whole else feature.decode(code)}
