"""Stored fields that decide no prediction keep their meaning too. The expected values follow from `recipes.py`."""

import pytest

import kernelglass
from kernelglass.errors import InvalidInputError
from tests.frozen.artifacts import FOLDER, answers_of
from tests.oracles import warning_rows


def test_gaps_and_unknown_categories_are_reported():
    instances = answers_of("category_steps")["instances"]
    assert warning_rows(kernelglass.load(FOLDER / "category_steps").predict(instances)) == {
        ("imputed", "girth"): [1, 5],
        ("imputed", "age"): [2, 5],  # -1 marks its gaps
        ("unknown_category", "soil"): [3],
        ("unknown_category", "light"): [4],
        ("unknown_category", "zone"): [5],
    }


def test_a_refusal_names_its_feature():
    with pytest.raises(InvalidInputError, match="Box-Cox") as refusal:
        kernelglass.load(FOLDER / "invertible_steps").predict([[-1, 1, 1]])
    assert [fault.feature for fault in refusal.value.errors] == ["x0"]


def test_columns_belong_to_their_features():
    """In a Minkowski distance with p=3, `age` passes through the steps unchanged and has the weight 3."""
    answers = answers_of("frozen_steps")
    instance = answers["instances"][0]
    result = kernelglass.load(FOLDER / "frozen_steps").explain([instance], include=["attributions"])
    for neighbor in result.explanations[0].neighbors:
        gap = abs(instance["age"] - answers["training"][neighbor.training_row]["age"])
        assert neighbor.distance_by_feature["age"] == pytest.approx(3 * gap**3)


def test_attached_targets_label_the_support_vectors_of_a_regression():
    answers = answers_of("numeric_steps")
    result = kernelglass.load(FOLDER / "numeric_steps").explain(answers["instances"][:1])
    terms = result.explanations[0].decisions[0].terms
    assert [term.label for term in terms] == [answers["targets"][term.training_row] for term in terms] != []


def test_the_card_says_where_the_model_came_from():
    provenance = kernelglass.load(FOLDER / "libsvm_scaled").card["provenance"]
    assert (provenance["library"], provenance["estimator"]) == ("LIBSVM", "epsilon_svr")
