"""Text vectorizers against scikit-learn."""

import random
import re
import time
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.formats.sklearn.steps import stop_words
from kernelglass.inputs.steps import text, token_pattern
from tests.oracles import assert_same_answers
from tests.parity.test_pipelines import assert_examples_are_true

WORDS = re.findall(
    r"\S+", "The the of and not a I Café café naïve ﬁne Straße İz don't e-mail x_1 42 ½ हिन्दी 東京 cat dog Bird fish"
)
GAPS = [" ", " ", " ", "  ", ", ", "\n", "\t ", "\x1c", "! "]


def texts(count, seed):
    choose = random.Random(seed)
    return [
        "".join(choose.choice(WORDS) + choose.choice(GAPS) for _ in range(choose.randint(3, 14))) for _ in range(count)
    ]


TEXTS, QUERIES, LABELS = texts(60, 0), [*texts(20, 1), "", "unheard of", "cat zebra dog"], np.arange(60) % 3
TABLE = pd.DataFrame({"note": TEXTS, "price": (np.arange(60) / 7 + 9 * LABELS).round(2), "shop": list("pq") * 30})


@pytest.mark.parametrize(
    "steps",
    [
        [CountVectorizer()],
        [CountVectorizer(binary=True, lowercase=False, dtype=np.uint8)],
        [CountVectorizer(ngram_range=(2, 3), strip_accents="ascii", min_df=2)],
        [CountVectorizer(stop_words=["the", "cat"], ngram_range=(1, 2), max_features=50)],
        [CountVectorizer(stop_words="english", vocabulary=["the", "cat", "absent", "dog"])],
        [CountVectorizer(token_pattern=r"\b[^\W\d_]+(?:['-]\w+)*\b|\S")],
        [CountVectorizer(), TfidfTransformer(sublinear_tf=True, norm=None)],
        [CountVectorizer(), FunctionTransformer(np.log1p), MaxAbsScaler()],
        [CountVectorizer(), PolynomialFeatures()],
        [TfidfVectorizer(stop_words="english", strip_accents="unicode")],
        [TfidfVectorizer(stop_words="english", ngram_range=(1, 3), norm="l1", smooth_idf=False)],
        [TfidfVectorizer(use_idf=False, binary=True, sublinear_tf=True)],
        [TfidfVectorizer(analyzer="char", ngram_range=(1, 3)), StandardScaler(with_mean=False)],
        [TfidfVectorizer(analyzer="char_wb", ngram_range=(4, 6)), SelectKBest(chi2, k=40)],
        [TfidfVectorizer(ngram_range=(1, 2)), TruncatedSVD(5, random_state=0)],
        [make_union(TfidfVectorizer(), CountVectorizer(analyzer="char_wb", ngram_range=(1, 2)))],
    ],
    ids=lambda steps: "-".join(type(step).__name__ for step in steps),
)
def test_text_alone(load, steps):
    pipeline = make_pipeline(*steps, SVC()).fit(TEXTS, LABELS)
    model = load(pipeline)
    assert_same_answers(model, pipeline, QUERIES)
    assert assert_examples_are_true(model, pd.DataFrame({"text": TEXTS}), QUERIES) == set()


def test_neighbours(load):
    pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), KNeighborsRegressor(3, metric="cosine"))
    assert_same_answers(load(pipeline.fit(TEXTS, LABELS)), pipeline, QUERIES[:20])


@pytest.mark.parametrize(
    "after", [[], [MaxAbsScaler()], [SelectKBest(k=30)], [SelectKBest(k=30), FunctionTransformer(np.log1p)]], ids=str
)
def test_text_as_a_column(load, after):
    columns = make_column_transformer(
        (TfidfVectorizer(ngram_range=(1, 2)), "note"), (MaxAbsScaler(), ["price"]), (OneHotEncoder(), ["shop"])
    )
    pipeline = make_pipeline(columns, *after, SVC()).fit(TABLE, LABELS)
    model, queries = load(pipeline), TABLE[: len(QUERIES)].assign(note=QUERIES)
    assert_same_answers(model, pipeline, queries)
    assert [feature["type"] for feature in model.card["features"]] == ["text", "number", "category"]
    assert "price" in assert_examples_are_true(model, TABLE, queries)
    with pytest.raises(InvalidInputError, match="missing"):
        model.predict([{"note": None, "price": 1, "shop": "p"}])


@pytest.mark.parametrize(
    "after", [[MaxAbsScaler()], [SelectKBest(chi2, k=50), FunctionTransformer(np.log1p)]], ids=["scaled", "selected"]
)
def test_vectors_stay_sparse(load, after):
    count, width = 1000, 10_000
    notes = [" ".join(f"w{term}" for term in range(row, width, count)) for row in range(count)]
    table = pd.DataFrame({"note": notes, "price": np.arange(count) % 2})
    columns = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    pipeline = make_pipeline(columns, *after, KNeighborsRegressor()).fit(table, table["price"])
    tracemalloc.start()
    try:
        load(pipeline).explain(table[:5])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < count * width * 8 / 4


def test_weights_and_stop_words_as_old_releases_store_them(load):
    pipeline = make_pipeline(CountVectorizer(), TfidfTransformer(), SVC()).fit(TEXTS, LABELS)
    expected = pipeline.decision_function(QUERIES)
    pipeline[1]._idf_diag = sparse.csr_matrix(np.diag(vars(pipeline[1]).pop("idf_")))
    pipeline[0].stop_words = frozenset(["zebra"])
    np.testing.assert_allclose(load(pipeline).predict(QUERIES).scores, expected, atol=1e-9)


def test_english_stop_words_need_scikit_learn_only_where_the_file_cannot_tell(load, monkeypatch):
    assert set(stop_words.english_stop_words()) == ENGLISH_STOP_WORDS
    monkeypatch.setattr(stop_words, "find_spec", lambda name: None)
    pipeline = make_pipeline(CountVectorizer(stop_words="english"), SVC()).fit(TEXTS, LABELS)
    assert_same_answers(load(pipeline), pipeline, QUERIES)
    with pytest.raises(UnsupportedModelError, match="Install scikit-learn"):
        load(pipeline.set_params(countvectorizer__ngram_range=(1, 2)).fit(TEXTS, LABELS))


def shout(words):
    return words.upper()


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"analyzer": shout}, "analyzer=.*shout"),
        ({"tokenizer": shout}, "tokenizer=.*shout"),
        ({"preprocessor": shout}, "preprocessor=.*shout"),
        ({"strip_accents": shout}, "strip_accents=.*shout"),
        ({"input": "filename"}, "input='filename'"),
        ({"dtype": np.int8}, "dtype='int8'"),
        ({"token_pattern": r"(?x) \w+"}, "token_pattern.*flag"),
        ({"token_pattern": r"(?:(?:a{999}){999}){999}"}, "token_pattern.*repeats"),
    ],
)
def test_refused_by_name(load, options, named):
    pipeline = make_pipeline(CountVectorizer(), SVC()).fit(TEXTS, LABELS)
    pipeline[0].set_params(**options)
    with pytest.raises(UnsupportedModelError, match=named):
        load(pipeline)


def test_a_text_that_is_also_a_category_or_imputed_is_refused(load):
    both = make_column_transformer((CountVectorizer(), "note"), (OneHotEncoder(), ["note"]))
    with pytest.raises(UnsupportedModelError, match="both as text"):
        load(make_pipeline(both, SVC()).fit(TABLE, LABELS))
    filled = SimpleImputer(strategy="constant"), make_column_transformer((CountVectorizer(), 0))
    with pytest.raises(UnsupportedModelError, match="fill gaps"):
        load(make_pipeline(*filled, SVC()).fit(TABLE[["note"]], LABELS))


def test_a_pattern_that_would_never_finish_is_stopped(load, monkeypatch):
    monkeypatch.setattr(text, "_GRACE", 0.2)
    model = load(make_pipeline(CountVectorizer(token_pattern=r"(?:\w|\w\w)+!"), SVC()).fit(TEXTS, LABELS))
    with pytest.raises(InvalidInputError, match="takes too long") as caught:
        model.predict(["cat!", "a" * 80 + " !"])
    assert [(fault.row, fault.feature) for fault in caught.value.errors] == [(1, "text")]


def test_patterns_find_what_re_finds():
    atoms = [r"\w", r"\W", r"\s", r"\S", r"\d", r"[^\W\d_]", r"[\w'-]", r"[]a|]", r"[^\s,]", "[a-z]", ".", "(?:e|t)"]
    choose, sample = random.Random(0), " ".join(TEXTS[:12]) + " {e<=1} ] |"
    for _ in range(150):
        pieces = [
            choose.choice(["", "", r"\b", r"\B"]) + choose.choice(atoms) + choose.choice(["", "+", "*", "+?", "{2,}"])
            for _ in range(choose.randint(1, 3))
        ]
        pattern = choose.choice(["", "(?u)", "(?s)", "{e<=1}|"]) + "".join(pieces)
        assert token_pattern.finder(pattern)(sample, time.monotonic() + 60) == re.findall(pattern, sample), pattern


@pytest.mark.parametrize("pattern", [r"\w", r"\s", r"\d"])
def test_character_classes_are_those_of_re(pattern):
    known = "".join(letter for letter in map(chr, range(0x20000)) if letter.isprintable() or letter.isspace())
    assert token_pattern.finder(pattern)(known, time.monotonic() + 60) == re.findall(pattern, known)
