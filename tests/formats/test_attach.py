"""Attached rows are found by value. The oracle is the position that a row had in the fit."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass.errors import InvalidInputError
from kernelglass.formats.native import read_native
from tests.oracles import blobs

X, Y, QUERIES = blobs()
ORDER = np.random.default_rng(0).permutation(len(X))


@pytest.fixture
def attached(tmp_path):
    return lambda estimator, data, **more: read_native(kernelglass.publish(estimator, "m", tmp_path, data, **more).path)


def ids_of(model, member=0):
    return model.training.ids_of(model.members[member].training_rows)


def test_shuffled_superset_and_zero_weights(attached):
    kept = np.arange(len(X)) % 4 > 0
    svc = SVC().fit(X, Y, sample_weight=kept)
    model = attached(svc, np.vstack([QUERIES, X[ORDER]]), ids=[-1] * len(QUERIES) + ORDER.tolist())
    np.testing.assert_array_equal(X[ids_of(model)], svc.support_vectors_)


@pytest.mark.parametrize("seed", range(8))
def test_repeated_rows_are_each_used_once_and_keep_their_labels(attached, seed):
    random = np.random.default_rng(seed)
    rows, labels = random.integers(3, size=(len(X), 2)).astype(float), random.integers(2, size=len(X))
    knn = (KNeighborsRegressor if seed % 2 else KNeighborsClassifier)().fit(rows, labels)
    found = ids_of(attached(knn, rows[ORDER], ids=ORDER, targets=labels[ORDER]))
    assert sorted(found) == list(range(len(X)))
    assert (rows[found] == rows).all()
    assert (labels[found] == labels).all()


def test_among_equal_rows_the_recorded_one_wins(attached):
    rows = X.round()[:, :2]
    svc = SVC().fit(rows, Y)
    assert attached(svc, rows).members[0].training_rows.tolist() == svc.support_.tolist()


@pytest.mark.parametrize("steps", [[], [StandardScaler()], [StandardScaler(), PCA(3)]])
def test_a_float32_fit_matches_its_csv(attached, steps):
    rows = pd.DataFrame((X + 300).astype(np.float32), columns=list("abcde"))
    pipeline = make_pipeline(*steps, SVC(gamma=0.2)).fit(rows, Y)
    saved = pd.read_csv(io.StringIO(rows.iloc[ORDER].to_csv(index=False)))
    assert ids_of(attached(pipeline, saved, ids=ORDER)) == pipeline[-1].support_.tolist()


def test_rows_closer_than_the_tolerance_are_told_apart(attached):
    rows = np.repeat(X[:75], 2, axis=0) + 1e-8 * (np.arange(150) % 2)[:, None]
    assert ids_of(attached(KNeighborsClassifier().fit(rows, Y), rows[ORDER], ids=ORDER)) == list(range(150))


def test_wide_sparse_rows(attached):
    rows = sparse.random(150, 600, density=0.02, format="csr", random_state=0)
    svc = SVC().fit(rows, Y)
    assert ids_of(attached(svc, rows[ORDER], ids=ORDER)) == svc.support_.tolist()


def test_texts(attached):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in random.integers(900, size=9)) for _ in X]
    pipeline = make_pipeline(TfidfVectorizer(), SVC()).fit(texts, Y)
    assert ids_of(attached(pipeline, [texts[row] for row in ORDER], ids=ORDER)) == pipeline[-1].support_.tolist()


@pytest.mark.parametrize("wrap", [CalibratedClassifierCV, OneVsRestClassifier])
def test_each_member_finds_its_rows(attached, wrap):
    model = attached(wrap(SVC()).fit(X, Y), X[ORDER], ids=ORDER, targets=Y[ORDER])
    assert len(model.members) > 1
    for place, member in enumerate(model.members):
        np.testing.assert_array_equal(X[ids_of(model, place)], member.estimator.examples)


def test_made_up_rows_of_a_sampler_get_no_row(attached):
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline as with_sampler

    labels = (Y == 0).astype(int)
    pipeline = with_sampler(SMOTE(random_state=0), KNeighborsClassifier()).fit(X, labels)
    assert attached(pipeline, X).members[0].training_rows.tolist() == list(range(150)) + [-1] * 50
    with pytest.raises(InvalidInputError, match="200 of its 200 vectors"):
        attached(pipeline, X + 1)


def test_target_encoded_rows_match_on_their_other_columns(attached):
    table = pd.DataFrame({"size": X[:, 0], "town": [f"t{row % 7}" for row in range(150)]})

    def fit(remainder):
        encoder = make_column_transformer((TargetEncoder(), ["town"]), remainder=remainder)
        return make_pipeline(encoder, SVC()).fit(table, Y == 0)

    pipeline = fit("passthrough")
    assert ids_of(attached(pipeline, table.iloc[ORDER], ids=ORDER)) == pipeline[-1].support_.tolist()
    with pytest.raises(InvalidInputError, match="TargetEncoder"):
        attached(fit("drop"), table)


def test_true_and_false_behind_a_projection(attached):
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "flag": X[:, 2] > 2})
    pipeline = make_pipeline(PCA(2), SVR()).fit(table, X[:, 3])
    model = attached(pipeline, table, targets=X[:, 3])
    assert model.members[0].training_rows.tolist() == pipeline[-1].support_.tolist()
    assert model.training.targets.tolist() == X[:, 3].tolist()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"data": X[3:]}, "3 of its 150 vectors found no row"),
        ({"data": X.round(3)}, "150 of its 150 vectors"),
        ({"data": X[:, ::-1]}, "150 of its 150 vectors"),
        ({"data": X, "targets": np.r_[1, Y[1:]]}, "1 of its 150 vectors.*and target"),
        ({"data": X, "targets": Y + 1}, "row 2.*3 is no class"),
        ({"data": X, "ids": [1, 2]}, "each of the data's 150 rows"),
        ({"data": X, "ids": [None] * 150}, "row 0.*missing"),
        ({"data": None, "ids": ORDER}, "Give data="),
    ],
)
def test_data_that_does_not_match_is_refused(attached, tmp_path, arguments, complaint):
    with pytest.raises(InvalidInputError, match=complaint):
        attached(KNeighborsClassifier().fit(X, Y), **arguments)
    assert not list(tmp_path.iterdir())
