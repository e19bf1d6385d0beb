"""Single trees answer as scikit-learn's do, and damaged ones and ensembles of them are refused."""

import pickle
import sys
import types
import zipfile

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier, ExtraTreeRegressor

import kernelglass
from kernelglass.errors import InvalidInputError, ModelFileError, UnsupportedModelError
from kernelglass.numerics import acceleration
from tests.oracles import assert_same_answers, assert_same_predictions, blobs

X, Y, QUERIES = blobs(rows=200)
X, QUERIES = (X - 2) * [1, 1e-3, 1e6, 1, 1e20], (QUERIES - 2) * [1, 1e-3, 1e6, 1, 1e20]
TREES = [
    DecisionTreeClassifier(random_state=0),
    DecisionTreeClassifier(criterion="entropy", class_weight="balanced", max_leaf_nodes=9, random_state=0),
    DecisionTreeClassifier(min_samples_split=999),
    DecisionTreeRegressor(ccp_alpha=0.001, random_state=0),
    DecisionTreeRegressor(criterion="absolute_error", monotonic_cst=[1, 0, 0, -1, 0], random_state=0),
    ExtraTreeClassifier(random_state=0),
    ExtraTreeRegressor(max_depth=6, random_state=0),
]


@pytest.fixture
def load(tmp_path):
    def load(estimator):
        joblib.dump(estimator, tmp_path / "model.joblib")
        return kernelglass.load(tmp_path / "model.joblib")

    return load


def beside_every_threshold(tree):
    """Rows that reach each split, with the threshold, its float32 neighbours and the doubles where rounding turns."""
    reaching, rows = tree.decision_path(X).toarray().argmax(axis=0), []
    for node in np.flatnonzero(tree.tree_.children_left >= 0):
        threshold = tree.tree_.threshold[node]
        singles = np.nextafter(np.float32(threshold), np.float32([-np.inf, threshold, np.inf])).astype(float)
        centres = np.array([threshold, *singles, *(singles[1:] + singles[:-1]) / 2])
        values = np.concatenate([centres, np.nextafter(centres, np.inf), np.nextafter(centres, -np.inf)])
        rows.append(np.tile(X[reaching[node]], (len(values), 1)))
        rows[-1][:, tree.tree_.feature[node]] = values
    return np.concatenate([QUERIES, *rows])


@pytest.mark.parametrize("tree", TREES, ids=str)
@pytest.mark.parametrize("compiled", [False, True])
def test_rows_on_and_beside_every_threshold(tree, compiled, load, monkeypatch):
    monkeypatch.setattr(acceleration, "WORTH_COMPILING", 0 if compiled else np.inf)
    tree = clone(tree).fit(X, Y if is_classifier(tree) else X[:, 0] + Y)
    model, rows = load(tree), beside_every_threshold(tree)
    assert_same_predictions(model, tree, rows)
    some = rows[:: len(rows) // 100 + 1]
    result = model.explain(some, include=["vectors"])
    kernelglass.verify(result, model.card)
    passed = [[step.node for step in (*each.path, each.leaf)] for each in result.explanations]
    assert passed == [np.flatnonzero(nodes).tolist() for nodes in tree.decision_path(some).toarray()]


@pytest.mark.parametrize("tree", TREES, ids=str)
@pytest.mark.parametrize("gaps_in_training", [False, True])
def test_missing_values(tree, gaps_in_training, load):
    random = np.random.default_rng(0)
    rows, queries = (np.where(random.random(each.shape) < 0.25, np.nan, each) for each in (X, QUERIES))
    rows[Y == 2, 3] = np.nan
    pipeline = make_pipeline(StandardScaler(), clone(tree)).fit(rows if gaps_in_training else X, Y)
    model = load(pipeline)
    assert_same_answers(model, pipeline, queries)
    assert_same_predictions(model, pipeline, queries[:3])
    kernelglass.verify(model.explain(queries, include=["vectors"]), model.card)


def test_wide_sparse_rows(load):
    rows = sparse.random(60, 400, density=0.05, format="csr", random_state=0)
    tree = DecisionTreeClassifier(random_state=0).fit(rows, Y[:60])
    assert_same_predictions(load(tree), tree, rows.toarray())


def test_rows_that_scikit_learn_refuses_are_refused(load):
    tree = ExtraTreeClassifier(splitter="best").fit(X, Y)
    for value, message in ((1e39, "so large"), (np.nan, "missing")):
        with pytest.raises(ValueError, match=r"too large|NaN"), np.errstate(over="ignore"):
            tree.predict([[value, 0, 0, 0, 0]])
        with pytest.raises(InvalidInputError, match=f"row 1.*{message}"):
            load(tree).predict([X[0].tolist(), [value, 0, 0, 0, 0]])


def test_several_outputs_are_refused(load):
    with pytest.raises(UnsupportedModelError, match="more than one output"):
        load(DecisionTreeRegressor().fit(X, X[:, :2]))


@pytest.mark.parametrize(
    ("array", "node", "value", "message"),
    [
        ("children_left", 1, 0, "loop"),
        ("children_right", 1, 1, "loop"),
        ("children_right", 0, 1, "share a child"),
        ("children_right", 0, 10**9, "not there"),
        ("children_right", 0, -1, "not there"),
        ("children_left", 0, -1, "not there"),
        ("feature", 0, 5, "column that is not there"),
        ("feature", 0, -2, "column that is not there"),
        ("value", 2, np.nan, "not finite"),
    ],
)
def test_damage_is_refused(array, node, value, message, load):
    tree = DecisionTreeClassifier(max_depth=3, random_state=0).fit(X, Y)
    getattr(tree.tree_, array)[node] = value
    with pytest.raises(ModelFileError, match=message):
        load(tree)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("estimator", "reason"),
    [
        (ensemble.RandomForestClassifier(2), "average over"),
        (make_pipeline(StandardScaler(), ensemble.ExtraTreesRegressor(2)), "average over"),
        (ensemble.GradientBoostingRegressor(n_estimators=2), "sum over"),
        (ensemble.HistGradientBoostingRegressor(max_iter=2), "sum over"),
        (MLPClassifier(2, max_iter=2), "layers of weights"),
    ],
)
def test_ensembles_and_networks_are_refused_with_the_reason(estimator, reason, load):
    with pytest.raises(UnsupportedModelError, match=f"{reason}.*nobody could follow"):
        load(estimator.fit(X, Y))


@pytest.mark.parametrize(
    ("name", "state", "reason"),
    [
        ("xgboost.sklearn.XGBClassifier", {}, "sum over"),
        ("lightgbm.basic.Booster", {}, "sum over"),
        ("catboost.core.CatBoostRegressor", {}, "sum over"),
        ("keras.src.models.sequential.Sequential", {}, "layers of weights"),
        ("my_project.Net", {"_modules": {}, "_parameters": {}}, "layers of weights"),
    ],
)
def test_so_are_those_of_other_libraries(name, state, reason, tmp_path, monkeypatch):
    module, _, title = name.rpartition(".")
    for each in (module, module.partition(".")[0]):
        monkeypatch.setitem(sys.modules, each, types.ModuleType(each))
    setattr(sys.modules[module], title, type(title, (), {"__module__": module}))
    thing = getattr(sys.modules[module], title)()
    vars(thing).update(state, fitted_=True)
    for content in (thing, {"model": thing, "scaler": StandardScaler().fit(X)}):
        (tmp_path / "model.pkl").write_bytes(pickle.dumps(content))
        with pytest.raises(UnsupportedModelError, match=f"{title}.*{reason}"):
            kernelglass.load(tmp_path / "model.pkl")


def test_so_is_an_archive_of_torch(tmp_path):
    with zipfile.ZipFile(tmp_path / "model.pkl", "w") as archive:
        archive.writestr("model/data.pkl", "")
    with pytest.raises(UnsupportedModelError, match="layers of weights"):
        kernelglass.load(tmp_path / "model.pkl")
