"""What a reader concludes from the printed figures and rules is the printed answer. Real replies, and no browser."""

import re

import numpy as np
import pandas as pd
import pytest
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_iris
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.families.smoother.train import KernelSmoother
from tests.oracles import QUICK_EBM
from tests.page import zoo

MODULES = "ask.js case.js family.js panels/answer.js panels/attributions.js panels/questions.js panels/verdict.js"
# Runs the page's own `ask` on the replies so far. It gives the request that has no reply yet, or else the panels.
READ = """async (card, instance, replies) => {
  const family = await familyOf(card);
  const form = { has: (name) => name in instance };
  const view = { card, family, form, values: new Map(Object.entries(instance)), fallback: 0, rules: {}, decision: 0 };
  view.state = openCase(view.values, { values: view.values });
  let request;
  globalThis.fetch = async (path, { body }) => {
    request = JSON.parse(body);
    return { ok: true, json: async () => replies.shift() };
  };
  try {
    view.answer = await ask(view);
  } catch (error) {
    if (error.message.includes("could not be read")) return { request };
    throw error;
  }
  const decision = family.decisions?.(view.answer.explanation, card)?.[0];
  const text = (...parts) => parts.flat(Infinity).filter(Boolean).join("").replace(/\\n+/g, "\\n");
  return {
    answer: text(answerPanel(view)),
    why: text(family.working(view, decision)),
    features: text(attributionsPanel(view, decision)),
    questions: text(questionsPanel(view)),
    rule: thresholdRule(card),
  };
}"""
FIGURE = r"(?:[<>]|over |under )?([-+]?[\d,]*\.?\d+(?:e-\d+)?)"

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal([50, 30, 5], [3, 4, 1], (160, 3)), columns=["income", "term", "debts"])
RISK = ((ROWS - ROWS.mean()) / ROWS.std()) @ [-1, 1, 0.7] + RANDOM.normal(0, 0.8, len(ROWS))
LABELS = np.where(RISK > 0.5, "bad", "good")
OTHER = {"good": "bad", "bad": "good"}
EBM = QUICK_EBM | {"learning_rate": 0.3}
IRIS, SPECIES = load_iris(return_X_y=True)


def cut(estimator, value, positive="bad", on="predict_proba"):
    return FixedThresholdClassifier(estimator, threshold=value, pos_label=positive, response_method=on)


CLASSIFIERS = {
    "svm probability": cut(CalibratedClassifierCV(SVC(kernel="linear"), cv=2, ensemble=False), 0.15),
    "svm folds": cut(CalibratedClassifierCV(SVC(kernel="linear"), cv=2), 1 / 6),
    "svm score": cut(SVC(kernel="linear"), -1, on="decision_function"),
    "svm calibrated": CalibratedClassifierCV(SVC(kernel="linear"), cv=2, ensemble=False),
    "linear": LogisticRegression(),
    "linear probability": cut(LogisticRegression(), 0.9, "good"),
    "linear score": cut(LogisticRegression(), 0.75, "good", "decision_function"),
    "additive probability": cut(ExplainableBoostingClassifier(interactions=[(0, 1)], **EBM), 0.3),
    "additive score": cut(ExplainableBoostingClassifier(interactions=0, **EBM), -0.7, on="decision_function"),
    "bayes": cut(GaussianNB(), 1 / 6),
    "knn": cut(KNeighborsClassifier(15, weights="distance"), 0.15),
    "tree": cut(DecisionTreeClassifier(max_depth=3, min_samples_leaf=15), 0.15),
}


@pytest.fixture
def reader(js, tmp_path):
    """Publishes an estimator, and gives a function from a case to the text of each panel."""

    def publish(estimator, rows, targets=None):
        model = kernelglass.load(kernelglass.publish(estimator.fit(rows, targets), "m", tmp_path, data=rows).path)

        def read(instance):
            replies = []
            while request := (page := js(MODULES, READ, model.card, instance, replies)).get("request"):
                options = {key: request[key] for key in request.keys() - {"model", "version", "digest", "trial"}}
                replies.append(model.explain(**options).to_dict())
            return {name: (text or "").replace("\N{MINUS SIGN}", "-") for name, text in page.items()}

        return read

    return publish


def figure(text):
    return float(text.replace(",", ""))


def printed_answer(page):
    return page["answer"].strip().splitlines()[1]


def conclusions(page):
    """For each printed figure and rule, the label that follows, and how far the figure is from its limit."""
    text = "\n".join(page.values())
    shares = re.findall(rf"^(good|bad){FIGURE}%$", page["answer"], re.MULTILINE)
    shares += re.findall(rf"gives (\w+) a probability of {FIGURE}%", text)
    shares += re.findall(rf'probability of "(\w+)" is {FIGURE}%', text)
    shares += [(label, share) for share, label in re.findall(rf"{FIGURE}% for (good|bad)", text)]
    scores = re.findall(rf"(?:^Result|a score of |the score is ){FIGURE}", page["answer"] + page["why"], re.MULTILINE)
    rules = re.findall(rf"(\w+) if its probability is at least {FIGURE}%", text)
    rules += re.findall(rf'probability of "(\w+)" .*? threshold of {FIGURE}%', text)
    rules += [] if page["rule"] else [("bad", "50"), ("good", "50")]
    for label, limit in rules:
        for gap in (figure(share) - figure(limit) for about, share in shares if about == label):
            yield (label if gap >= 0 else OTHER[label]), abs(gap) / 100
    for label, bound, limit in re.findall(rf'(\w+)(?: if the score is|" needs) at (least|most) {FIGURE}', text):
        for gap in (figure(score) - figure(limit) for score in scores):
            yield (label if (gap >= 0 if bound == "least" else gap <= 0) else OTHER[label]), abs(gap)


def suggested(page):
    """As a reader would type it in."""
    return {name: figure(to) for name, to in re.findall(rf"^(\w+): \S+ → {FIGURE}", page["questions"], re.MULTILINE)}


def label_of(estimator, case):
    return estimator.predict(pd.DataFrame([case]))[0]


def on_both_sides(estimator, one, other):
    """Two cases with different answers that are a hair apart."""
    for _ in range(18):
        middle = {name: (one[name] + other[name]) / 2 for name in one}
        one, other = (middle, other) if label_of(estimator, middle) == label_of(estimator, one) else (one, middle)
    return one, other


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_figures_and_rule_give_the_answer_before_and_after_a_suggestion(reader, name):
    estimator = CLASSIFIERS[name]
    read = reader(estimator, ROWS, LABELS)

    def check(case):
        page, expected = read(case), label_of(estimator, case)
        labels, gaps = zip(*conclusions(page), strict=True)
        assert {*labels, printed_answer(page)} == {expected}, page
        return page, min(gaps)

    cases = [ROWS[estimator.predict(ROWS) == label].iloc[0].to_dict() for label in OTHER]
    for case in [*cases, *on_both_sides(estimator, *cases)]:
        page, _ = check(case)
        after, gap = check(case | suggested(page))
        assert printed_answer(after) == OTHER[printed_answer(page)]
        assert gap > 0.009


@pytest.mark.parametrize(
    ("estimator", "targets"),
    [
        (LogisticRegression(max_iter=500), SPECIES),
        (GaussianNB(), SPECIES),
        (SVC(), SPECIES),
        (CalibratedClassifierCV(SVC(), cv=2), SPECIES),
        (cut(LogisticRegression(), 0.02, 1), (SPECIES == 2) * 1),
        (KNeighborsClassifier(), SPECIES),
        (DecisionTreeClassifier(max_depth=3), SPECIES),
        (KNeighborsRegressor(), IRIS[:, 2]),
        (KernelRidge(kernel="rbf"), IRIS[:, 2]),
        (KernelSmoother(0.5, local_linear=False), IRIS[:, 2]),
        (TransformedTargetRegressor(Ridge(), func=np.negative, inverse_func=np.negative), IRIS[:, 0]),
    ],
    ids=lambda each: type(each).__name__,
)
def test_the_headline_names_the_longest_bar_on_its_side(reader, estimator, targets):
    read, named = reader(estimator, IRIS, targets), 0
    for row in IRIS[5::35]:
        page = read({f"x{at}": value for at, value in enumerate(row)})
        if not (reason := re.search(r'(for it was|raised by|lowered by) "(x\d)"', page["answer"])):
            continue
        named += 1
        side = {"raised by": "higher", "lowered by": "lower"}.get(reason[1], printed_answer(page))
        left, right = re.search(r"← (\d|lower|the rest)(\d|higher) →", page["features"]).groups()
        sign = {left: -1, right: 1}[side]
        bars = {name: sign * figure(size) for name, size in re.findall(rf"(?m)^(x\d){FIGURE}$", page["features"])}
        assert bars[reason[2]] == max(bars.values()) > 0
    assert named > 1


def test_a_sum_that_points_the_other_way_is_explained(reader):
    estimator = LogisticRegression()
    read = reader(estimator, ROWS, LABELS)
    assert estimator.coef_[0, 1] < 0, "from zero, any term counts against a loan"
    page = read(ROWS.mean().to_dict() | {"term": 22})
    assert 'spoke most for it was "term" (22)' in page["answer"]
    assert "compares this case with typical ones. The steps of the sum differ" in page["answer"]


def test_a_novelty_model_gives_one_verdict(reader):
    estimator = OneClassSVM(nu=0.2)
    read = reader(estimator, IRIS)
    for row, label in zip(IRIS[::12], estimator.predict(IRIS[::12]), strict=True):
        page = read({f"x{at}": value for at, value in enumerate(row)})
        verdicts = re.findall("Typical|Outlier|Familiar|Unusual|little like", page["answer"] + page["questions"])
        assert verdicts == ["Typical" if label > 0 else "Outlier"]


def test_what_the_model_does_not_know_is_not_familiar_and_is_said_beside_the_answer(reader):
    texts, topics = zoo.stories()
    read = reader(make_pipeline(TfidfVectorizer(), SVC()), texts, topics)
    assert "Familiar" in read({"text": texts[0]})["questions"]
    for text in ("", "Guten Morgen"):
        page = read({"text": text})
        assert "Unusual" in page["questions"]
        assert page["answer"].count("knows none of the words") == 1

    rows = pd.DataFrame({"note": texts, "desk": ["north", "south", "east"] * 20})
    steps = make_column_transformer((TfidfVectorizer(), "note"), (OneHotEncoder(handle_unknown="ignore"), ["desk"]))
    read = reader(make_pipeline(steps, SVC()), rows, topics)
    assert "Familiar" not in read({"note": "", "desk": "north"})["questions"]
    page = read({"note": texts[0], "desk": "west"})
    assert "Familiar" not in page["questions"]
    assert "desk: The model never saw this value" in page["answer"]


def test_an_exact_match_is_said_to_take_the_whole_vote(reader):
    page = reader(KNeighborsClassifier(15, weights="distance"), ROWS, LABELS)(ROWS.iloc[0].to_dict())
    assert f"going only by the example that it matches exactly.\n{LABELS[0]}100%" in re.sub(
        " What .*", "", page["answer"]
    )
    assert "matches this case exactly has all the say" in page["why"]


def test_one_example_is_not_one_of_one(reader):
    rows = pd.DataFrame({"x": [1, 2, 3]})
    for estimator in (KNeighborsClassifier(1), DecisionTreeClassifier()):
        page = reader(estimator, rows, ["a", "b", "c"])({"x": 1.2})
        assert not re.search("the 1 ", page["answer"] + page["why"])


def test_a_change_that_only_just_crosses_is_suggested_where_no_other_does(reader):
    rows, labels = pd.DataFrame({"x": [0] * 201 + [1] * 200}), ["bad"] * 100 + ["good"] * 101 + ["bad"] * 200
    page = reader(DecisionTreeClassifier(), rows, labels)({"x": 1})  # "good" has 50.2% at best
    assert suggested(page) == {"x": 0}
