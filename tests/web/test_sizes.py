"""Replies are counted in bytes, and requests that need much memory take turns."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.errors import OverloadedError, TooLargeError, UnreadableInputError
from kernelglass.inputs.steps import token_pattern
from kernelglass.service.budgets.memory_budget import MemoryBudget
from kernelglass.service.inference import ExplainOptions, Inference
from kernelglass.tables import open_table
from kernelglass.web.bodies import json_bytes, parse_json
from kernelglass.web.protocols import csv_bodies

MB = 2**20
FLOWERS = [[5 + row / 50, 3, 4, 1] for row in range(100)]


@pytest.mark.parametrize("route", ["/predict", "/explain"])
@pytest.mark.parametrize("model", ["iris-svm", "iris-knn", "iris-svr"])
def test_the_rows_that_a_refusal_names_fit_and_few_more_would(client_with, route, model):
    rows = [row[:3] for row in FLOWERS] if model == "iris-svr" else FLOWERS

    def ask(count, **limits):
        return client_with(**limits).post(route, json={"model": model, "instances": rows[:count]})

    limit = len(ask(100).data) // 2
    refusal = ask(100, max_reply_bytes=limit)
    assert (refusal.status_code, refusal.json["code"]) == (413, "too_large")
    answer = ask(refusal.json["max_rows"], max_reply_bytes=limit)
    assert answer.status_code == 200
    assert 0.7 * limit < len(answer.data) <= limit


@pytest.mark.parametrize("limits", [{}, {"max_explain_rows": 30}, {"max_reply_values": 5000}])
def test_long_training_texts_count_whichever_limit_refuses(tmp_path, limits):
    chance = random.Random(0)
    texts = [" ".join(f"w{chance.randrange(300)}" for _ in range(2000)) for _ in range(12)]
    kernelglass.publish(make_pipeline(TfidfVectorizer(), SVC()).fit(texts, [0, 1] * 6), "texts", tmp_path, data=texts)
    served = kernelglass.load(tmp_path / "texts")._served
    inference, options = Inference(None, Settings(max_reply_bytes=MB, **limits)), ExplainOptions(top="all")
    with pytest.raises(TooLargeError) as refusal:
        inference.explain(served, ["w1"] * 40, options)
    assert MB / 2 < len(json_bytes(inference.explain(served, ["w1"] * refusal.value.max_rows, options))) <= MB


@pytest.mark.parametrize("pattern", [token_pattern.DEFAULT, r"\w+", r"(a\w)?b"])
def test_a_long_text_read_word_by_word_gets_scikit_learns_scores(tmp_path, monkeypatch, pattern):
    chance = random.Random(0)
    texts = [" ".join(chance.choices(["aab", "abb", "b", "the", "acb"], k=30)) for _ in range(12)]
    terms = TfidfVectorizer(token_pattern=pattern, ngram_range=(1, 3), stop_words=["the"])
    pipeline = make_pipeline(terms, SVC()).fit(texts, [0, 1] * 6)
    kernelglass.publish(pipeline, "texts", tmp_path)
    monkeypatch.setattr(token_pattern, "LONG_TEXT", 10)
    scores = kernelglass.load(tmp_path / "texts").predict(texts).scores
    assert scores == pytest.approx(pipeline.decision_function(texts))


def test_half_a_surrogate_pair_is_found_exactly_where_python_cannot_encode_it():
    chance = random.Random(0)
    for _ in range(500):
        body = '[NaN, "' + "".join(chance.choices([r"\ud83d", r"\uDC27", r"\\", "ud83d", r"\ud7ff"], k=4)) + '"]'
        text = json.loads(body)[1]
        if text.encode(errors="replace").decode() == text:
            assert parse_json(body.encode())[1] == text
        else:
            with pytest.raises(UnreadableInputError, match="surrogate"):
                parse_json(body.encode())


def test_millions_of_strings_are_refused_before_parsing():
    with pytest.raises(TooLargeError, match="strings and names"):
        parse_json(b"[" + b'"",' * 4_000_001)


def test_a_row_of_millions_of_cells_is_refused_before_it_is_split():
    with pytest.raises(UnreadableInputError, match=r"line \d+: there are more than"):  # noqa: SIM117
        with open_table(b"a,b\n" * 300 + b"," * 4_000_001 + b'"never closed'):
            pass


def test_sharing_values_changes_no_answer(client, monkeypatch):
    body = "x0;x1\n3;0\n-0;0,5\n3;0,5\n"
    expected = client.post("/predict", data=json.dumps({"instances": [[3, 0], [0, 0.5], [3, 0.5]]})).json["scores"]
    monkeypatch.setattr(csv_bodies, "_SHARED_FROM_BYTES", 0)
    assert client.post("/predict", data=body, content_type="text/csv").json["scores"] == expected


def test_the_oldest_request_gets_what_it_needs_and_the_others_share_the_rest():
    budget = MemoryBudget(10 * MB, seconds=0)
    budget.claim("oldest", 500 * MB)
    budget.claim("second", 6 * MB)
    with pytest.raises(OverloadedError):
        budget.claim("third", 6 * MB)
    budget.claim("oldest", 100 * MB)


def test_a_waiting_request_goes_on_once_the_unsent_reply_is_gone():
    budget = MemoryBudget(10 * MB, seconds=30)
    budget.claim("first", 500 * MB)
    with ThreadPoolExecutor() as pool:
        second = pool.submit(budget.claim, "second", 500 * MB)
        budget.keep_for_reply("first", 11 * MB)
        with pytest.raises(TimeoutError):
            second.result(0.05)
        budget.release("first")
        second.result(10)
