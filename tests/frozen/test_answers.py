"""Each frozen artifact still gives what scikit-learn or LIBSVM gave for the model that it was made from."""

import json
from functools import cache

import numpy as np
import pytest

import kernelglass
from kernelglass.errors import InvalidInputError
from tests.frozen.artifacts import FOLDER, NAMES, answers_of


def having(key):
    return pytest.mark.parametrize("name", [name for name in NAMES if key in answers_of(name)])


@cache
def loaded(name):
    return kernelglass.load(FOLDER / name)


@cache
def explained(name):
    return loaded(name).explain(answers_of(name)["instances"], top="all", rivals="all").explanations


def examples_in(explanation):
    if explanation.leaf:
        return explanation.leaf.examples
    return explanation.neighbors or [term for decision in explanation.decisions or () for term in decision.terms]


def is_same(shown, true):
    if isinstance(shown, dict):  # a graph, which the recipe gave as JSON text
        return shown == json.loads(true)
    return shown == (pytest.approx(true, abs=1e-6) if isinstance(true, float) else true)


@pytest.mark.parametrize("name", NAMES)
def test_predictions(name):
    answers = answers_of(name)
    result = loaded(name).predict(answers["instances"])
    assert result.predictions == pytest.approx(answers["predictions"], abs=1e-9)
    assert list(map(type, result.predictions)) == list(map(type, answers["predictions"]))
    for key in {"scores", "probabilities"} & answers.keys():
        np.testing.assert_allclose(getattr(result, key), answers[key], rtol=0, atol=1e-9)
    if "classes" in answers:
        assert result.classes == answers["classes"]


@having("std")
def test_deviations(name):
    answers = answers_of(name)
    assert loaded(name).predict(answers["instances"], include=["std"]).std == pytest.approx(answers["std"], abs=1e-9)


@having("refused")
def test_what_the_estimator_refused_is_refused(name):
    for instance in answers_of(name)["refused"]:
        with pytest.raises(InvalidInputError):
            loaded(name).predict([instance])


@having("pairs")
def test_decision_values_of_pairs(name):
    """LIBSVM's value favours the first class of its pair."""
    answers = answers_of(name)
    for explanation, values in zip(explained(name), answers["pair_values"], strict=True):
        favouring = {(a, b): value for (a, b), value in zip(answers["pairs"], values, strict=True)}
        favouring |= {(b, a): -value for (a, b), value in favouring.items()}
        assert explanation.decisions
        for decision in explanation.decisions:
            assert decision.value == pytest.approx(favouring[decision.positive, decision.negative], abs=1e-9)


@having("neighbor_rows")
def test_neighbors(name):
    answers = answers_of(name)
    for explanation, *theirs in zip(explained(name), answers["neighbor_rows"], answers["distances"], strict=True):
        ours = {neighbor.training_row: neighbor.distance for neighbor in explanation.neighbors}
        assert ours == pytest.approx(dict(zip(*theirs, strict=True)), abs=1e-9)


@having("support_rows")
def test_support_vectors(name):
    rows = {term.training_row for explanation in explained(name) for term in examples_in(explanation)}
    assert rows == set(answers_of(name)["support_rows"])


@having("training")
def test_examples_are_training_rows(name):
    """A value may be withheld, unless its feature is among `shown`. It may never be wrong."""
    answers = answers_of(name)
    examples = [example for explanation in explained(name) for example in examples_in(explanation)]
    assert examples or explained(name)[0].sums
    for example in examples:
        row = example.training_row
        if row is None and answers.get("resampled"):
            continue
        told = {key: value for key, value in (example.features or {}).items() if value is not None}
        told |= {key: example.features[key] for key in answers["shown"]}
        candidates = answers["training"] if row is None else [answers["training"][row]]
        assert any(all(is_same(value, true[key]) for key, value in told.items()) for true in candidates), (row, told)
        if "ids" in answers:
            assert example.id == answers["ids"][row]
        if "targets" in answers and row is not None and example.label is not None:
            assert example.label == answers["targets"][row]
