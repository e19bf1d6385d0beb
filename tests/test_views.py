"""Results in Python: their repr, to_dict, to_frame and HTML."""

import pickle
import re
import sys
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_iris
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.core.decoding import typed
from kernelglass.errors import InvalidInputError
from kernelglass.results import PredictResult
from tests.frozen.artifacts import FOLDER, answers_of

X, Y = load_iris(return_X_y=True, as_frame=True)
X.columns = ["a", "b", "c", "d"]
SOME = X.iloc[[140, 3, 77, 60, 20]] + 0.013
ODD = '<img src=x onerror="f()">$a$</td>'


class Read(HTMLParser):
    """What a browser finds in a fragment."""

    def __init__(self, shown):
        super().__init__()
        self.tags, self.texts, self.bars, self.classes = [], [], [], []
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        attributes = dict(attributes)
        self.classes.append(attributes.get("class", ""))
        if found := re.match(r"margin-left:(\d+)px;width:(\d+)px", attributes.get("style", "")):
            self.bars.append(tuple(map(int, found.groups())))

    def handle_data(self, text):
        self.texts.append(text.strip())


@pytest.fixture(scope="module")
def logistic():
    estimator = LogisticRegression(max_iter=500).fit(X, Y)
    return estimator, kernelglass.load(estimator, data=X)


def test_reprs_and_views_are_short_whatever_the_number_of_rows(logistic):
    _, model = logistic
    many, explained = model.predict(X.sample(10_000, replace=True, random_state=0)), model.explain(X)
    assert "10,000 predictions" in repr(many)
    assert explained.explanations[0].summary[:20] in repr(explained.explanations[0])
    assert max(len(repr(each)) for each in (many, explained, explained.explanations[0])) < 600
    assert max(len(each._repr_html_()) for each in (many, explained)) < 30_000


def test_predictions_line_up_with_the_frame_that_was_asked_about(logistic):
    estimator, model = logistic
    for result in (model.predict(SOME), model.explain(SOME)):
        frame = result.to_frame()
        assert frame.index.equals(SOME.index)
        assert frame["prediction"].tolist() == estimator.predict(SOME).tolist()
        assert frame.filter(like="probability_").to_numpy() == pytest.approx(estimator.predict_proba(SOME))
    assert model.predict(SOME.to_numpy()).to_frame().index.tolist() == [0, 1, 2, 3, 4]


def test_ids_are_the_index_and_a_newer_servers_fields_come_back():
    reply = {"model": "m", "version": 1, "digest": "d", "warnings": [], "predictions": [1, 2], "ids": ["x", 7]}
    reply |= {"distances": None, "later": {"a": None}}
    result = typed(PredictResult, reply)
    assert result.to_frame()["prediction"].to_dict() == {"x": 1, 7: 2}
    result.to_dict()["predictions"].clear()
    assert pickle.loads(pickle.dumps(result)).to_dict() == reply | {"predictions": [1, 2]}


def test_reasons_are_a_row_each():
    estimator = LinearRegression().fit(X, Y)
    frame = kernelglass.load(estimator).explain(SOME, include=["reasons"], baseline=X).to_frame("reasons")
    effects = frame.pivot(columns="feature", values="effect").loc[SOME.index]
    assert effects.to_numpy() == pytest.approx(((SOME - X.mean()) * estimator.coef_).to_numpy())
    assert frame.loc[140, "rank"].tolist() == [1, 2, 3, 4]


def test_examples_are_a_row_each():
    rows = X + np.random.default_rng(0).normal(0, 0.01, X.shape)
    estimator = KNeighborsClassifier(3).fit(rows, Y)
    distances, nearest = estimator.kneighbors(SOME)
    model = kernelglass.load(estimator, data=rows, ids=X.index + 1000)
    frame = model.explain(SOME, include=["features"]).to_frame("examples")
    assert frame.index.tolist() == SOME.index.repeat(3).tolist()
    assert frame["example"].tolist() == (nearest.ravel() + 1000).tolist()
    assert frame["features.c"].tolist() == rows["c"][nearest.ravel()].tolist()
    found = kernelglass.load(NearestNeighbors(n_neighbors=3).fit(rows)).predict(SOME).to_frame("examples")
    assert found["distance"].to_numpy() == pytest.approx(distances.ravel())


def test_a_frame_that_cannot_be_given_says_why(logistic, monkeypatch):
    result = logistic[1].explain(SOME)
    for what, advice in (("reasons", r'include=\["reasons"\]'), ("examples", "no training examples"), ("x", "takes")):
        with pytest.raises(InvalidInputError, match=advice):
            result.to_frame(what)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        result.to_frame()


def test_each_bar_of_a_waterfall_starts_where_the_last_one_ended():
    rows = pd.DataFrame({"a": [0.0, 1, 0], "b": [0.0, 0, 1]})
    model = kernelglass.load(LinearRegression().fit(rows, [1, 5, 0]))  # 1 + 4a - b
    read = Read(model.explain({"a": 1, "b": 1}))
    assert read.bars == [(0, 2), (0, 200), (150, 50), (150, 2)]
    assert {"a = 1", "+4.0000", "b = 1", "-1.0000"} <= set(read.texts)


@pytest.mark.parametrize("estimator", [SVC(), LogisticRegression(), KNeighborsClassifier(), DecisionTreeClassifier()])
def test_text_stays_text_and_styles_stay_inside(estimator):
    rows = X.rename(columns={"c": ODD}, index=f"{ODD}{{}}".format)[::5]
    model = kernelglass.load(estimator.fit(rows, ODD + Y[::5].astype(str)), data=rows, ids=rows.index)
    asked = rows.assign(**{ODD: 99})
    result = model.explain(asked, include=["reasons", "features"])
    for shown in (result, result.explanations[-1], model.predict(asked), model.card):
        read = Read(shown)
        assert set(read.tags) <= {"style", "div", "section", "strong", "p", "table", "tr", "th", "td"}
        assert any(ODD in text for text in read.texts)
        assert {"mathjax_ignore", "tex2jax_ignore"} < set(read.classes[1].split())
        selectors = ",".join(re.findall(r"([^{}]+){", read.texts[0])).split(",")
        assert {each.split()[0] for each in selectors} == {"div.kernelglass"}
    assert any(text.startswith("Warning") for text in Read(result.explanations[-1]).texts)
    assert isinstance(model.card, dict)


def test_reasons_without_effect_are_counted_and_not_drawn():
    stump = DecisionTreeClassifier(max_depth=1).fit(X, Y == 0)
    texts = Read(kernelglass.load(stump, data=X).explain(SOME.head(1), include=["reasons"])).texts
    assert "3 more had no effect." in texts
    assert "+0.0000" not in texts


@pytest.mark.parametrize("dump", [yaml.safe_dump, yaml.dump])
def test_a_card_is_written_as_plain_yaml(dump):
    card = kernelglass.load(SVC().fit(X, Y)).card
    assert yaml.safe_load(dump(card)) == card


def test_a_waterfall_ranks_each_sign_apart_with_its_own_rest():
    estimator = LinearRegression().fit(np.vstack([np.eye(4), np.zeros(4)]), [5, 4, -0.2, -0.1, 0])
    page = kernelglass.load(estimator).explain([dict.fromkeys(["x0", "x1", "x2", "x3"], 1)], top=1)._repr_html_()
    assert re.findall(r"x\d = 1|1 more \w+", page) == ["x0 = 1", "1 more positive", "x2 = 1", "1 more negative"]


def test_a_novelty_models_probabilities_are_named():
    result = kernelglass.load(FOLDER / "libsvm_novelty").explain(answers_of("libsvm_novelty")["instances"][:1])
    assert result.explanations[0].prediction == -1
    assert "Probabilities: outlier" in result._repr_html_()
    assert result.to_frame()["probability_-1"].item() > 0.5
