"""Words that a text has are found where scikit-learn finds them, and those that it lacks are set apart."""

import re
from collections import Counter

import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass

TEXTS = ["maize harvest", "maize and wheat crop", "maize export", "bank shares", "the café of the bank", "oil shares"]
TOPICS = ["grain"] * 3 + ["other"] * 3
ODD = "İ \N{EAR OF MAIZE} The CAFÉ of  the\nBank: ﬁne bank shares, a bankrupt #oil"


def explained(folder, estimator, rows, instance, **options):
    kernelglass.publish(estimator.fit(rows, TOPICS), "news", folder, data=rows)
    options = {"include": ["attributions", "words"], **options}
    return kernelglass.load(folder / "news").explain([instance], **options).explanations[0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lowercase": False},
        {"ngram_range": (1, 3), "stop_words": ["of", "the"], "strip_accents": "unicode"},
        {"token_pattern": r"[ #](\w+)", "strip_accents": "ascii"},
        {"analyzer": "char", "ngram_range": (2, 3)},
        {"analyzer": "char_wb", "ngram_range": (4, 6)},
    ],
)
def test_each_known_term_is_found_where_it_stands(tmp_path, options):
    vectorizer = CountVectorizer(**options)
    (text,) = explained(tmp_path, make_pipeline(vectorizer, SVC()), TEXTS, ODD).texts
    expected = Counter(term for term in vectorizer.build_analyzer()(ODD) if term in vectorizer.vocabulary_)
    assert {each.word: len(each.spans) for each in text.words} == expected != {}
    for each in text.words:
        for start, end in each.spans:
            kept = vectorizer.build_preprocessor()(ODD[start:end]).split()
            assert (kept[0], kept[-1]) == (each.word.split()[0], each.word.split()[-1])


@pytest.mark.parametrize("estimator", [SVC(), DecisionTreeClassifier(random_state=0)])
def test_absent_words_are_set_apart(tmp_path, estimator):
    steps = make_column_transformer((TfidfVectorizer(), "story"), remainder="passthrough")
    rows = pd.DataFrame({"story": TEXTS, "size": 1.0})
    baseline = rows.to_dict("records")
    instance = {"story": "Bank shares", "size": 1}
    found = explained(tmp_path, make_pipeline(steps, estimator), rows, instance, baseline=baseline)
    attributions = found.attributions or found.decisions[0].attributions
    assert set(attributions.absent) == set(attributions.values) - {"story: bank", "story: shares", "size"}
    named = re.findall(r'(the absence of )?the word "(\w+)"', found.summary)
    assert named
    assert all(bool(absent) == (word not in ("bank", "shares")) for absent, word in named)


def test_a_text_without_known_words_is_said_to_be_so(tmp_path):
    found = explained(tmp_path, make_pipeline(TfidfVectorizer(), LogisticRegression()), TEXTS, "Guten Morgen")
    assert len(found.no_known_words) == 1
    assert "knows none of the words in this text" in found.summary


def test_a_column_that_mixes_words_is_no_absent_word(tmp_path):
    found = explained(tmp_path, make_pipeline(TfidfVectorizer(), TruncatedSVD(2), SVC()), TEXTS, "bank")
    assert found.decisions[0].attributions.absent is None
    assert [each.word for each in found.texts[0].words] == ["bank"]
