"""No family works for long without a checkpoint. Work is counted in calls, so the machine's speed does not matter."""

import sys
import traceback

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kernelglass
from kernelglass.core.context import CONTEXT, RequestContext
from kernelglass.explain.options import INCLUDES, ExplainOptions
from kernelglass.inputs.steps import text as text_steps
from kernelglass.inputs.steps import token_pattern
from kernelglass.numerics.structured import KERNELS
from kernelglass.service import inference
from tests.contract.cases import BARE, fit
from tests.structured.samples import samples

pytestmark = pytest.mark.full

ROWS = 12
MOST_CALLS_A_ROW = 60  # by which the longest stretch may grow: enough to reshape results, but not to work them out
QUESTIONS = ["predict", *INCLUDES]


class Stretches:
    """Stands in for a server's watch, and finds the most calls between two checkpoints."""

    def __init__(self):
        self.calls = self.longest = 0
        self.ends_at = None

    def count(self, frame, event, argument):
        self.calls += event in ("call", "c_call")

    def check(self):
        if self.calls > self.longest:
            self.longest, self.ends_at = self.calls, traceback.extract_stack(limit=6)[:-1]
        self.calls = 0


def stretches_of(work):
    found = Stretches()
    token = CONTEXT.set(RequestContext(watch=found))
    sys.setprofile(found.count)
    try:
        work()
    finally:
        sys.setprofile(None)
        CONTEXT.reset(token)
    found.check()
    return found


def assert_stretches_do_not_grow(model, row):
    faults = []
    for question in QUESTIONS:
        rows = 4 if question == "counterfactual" else ROWS

        def ask(count, question=question):
            if question == "predict":
                return inference.predict(model._served, [row] * count, None)
            baseline = {"baseline": [row]} if question == "attributions" else {}
            return inference.explain(model._served, [row] * count, ExplainOptions(include=[question], **baseline))

        ask(1)  # loads what is loaded once
        one, many = (stretches_of(lambda count=count: ask(count)) for count in (1, 1 + rows))
        if many.longest > one.longest + rows * MOST_CALLS_A_ROW:
            places = " ".join(f"{each.name}:{each.lineno}" for each in many.ends_at)
            faults.append(f"{question}: {one.longest} calls grow to {many.longest}, before {places}")
    assert not faults, "\n".join(faults)


def published(folder, estimator, **options):
    return kernelglass.load(kernelglass.publish(estimator, "model", folder, **options).path)


@pytest.mark.parametrize("name", [*BARE, "svc-calibrated", "knn-one-vs-rest"])
def test_more_rows_make_no_stretch_much_longer(name, tmp_path):
    fitted = fit(name)
    model = published(tmp_path, fitted.estimator, **fitted.options)
    assert_stretches_do_not_grow(model, fitted.queries.to_dict("records")[0])


@pytest.mark.parametrize("kernel", KERNELS)
def test_more_strings_trees_or_graphs_make_no_stretch_much_longer(kernel, tmp_path):
    items, labels = samples(KERNELS[kernel].type, 12)
    if kernel == "weighted_degree":
        items = [item[: min(map(len, items))] for item in items]
    rows = pd.DataFrame({"value": items})
    svm = SVC(kernel="precomputed").fit(kernelglass.gram(kernel, rows, rows), labels)
    model = published(tmp_path, svm, data=rows, targets=labels, kernel=kernel)
    assert_stretches_do_not_grow(model, {"value": items[0]})


@pytest.mark.parametrize("analyzer", ["word", "char", "char_wb"])
def test_a_longer_text_makes_no_stretch_longer_and_is_counted_whole(analyzer, tmp_path, monkeypatch):
    monkeypatch.setattr(text_steps, "_TERMS_AT_A_TIME", 1000)
    monkeypatch.setattr(token_pattern, "LONG_TEXT", 1000)
    texts = ["red fox runs", "blue fox naps", "red hen naps", "blue hen runs"]
    pipeline = make_pipeline(
        TfidfVectorizer(analyzer=analyzer, ngram_range=(1, 3), strip_accents="unicode"), LogisticRegression()
    )
    model = published(tmp_path, pipeline.fit(texts, [0, 1, 0, 1]))
    short, long = ("réd fox runs " * 200 * times + "blue hen" for times in (1, 3))
    once, thrice = (stretches_of(lambda text=text: model.predict([text])) for text in (short, long))
    assert thrice.longest < 1.3 * once.longest
    np.testing.assert_allclose(model.predict([long]).scores, pipeline.decision_function([long]), rtol=1e-9)
