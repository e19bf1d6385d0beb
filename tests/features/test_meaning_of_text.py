"""Texts in which no word is known, and categories that are spelled a little differently."""

import joblib
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import OneHotEncoder

import kernelglass

TEXTS = [f"{verdict} {thing}" for thing in ("film", "plot", "cast", "song") for verdict in ("good", "bad")]
LABELS = ["pos", "neg"] * 4


def served(folder, pipeline, settings=""):
    joblib.dump(pipeline, folder / "m.joblib")
    (folder / "m.toml").write_text(settings or "explain = true")
    return kernelglass.load(folder / "m.joblib")


def warned(reply):
    return {each.code: each.rows for each in reply.warnings}


@pytest.mark.parametrize(
    ("steps", "rows"),
    [
        ([TfidfVectorizer()], [1, 2, 4]),
        ([CountVectorizer(), SelectKBest(chi2, k=2)], [1, 2, 3, 4]),
        ([make_union(CountVectorizer(), CountVectorizer(analyzer="char", ngram_range=(3, 3)))], [1, 2]),
    ],
)
def test_a_text_with_no_known_word_is_warned_of_and_is_not_familiar(tmp_path, steps, rows):
    model = served(tmp_path, make_pipeline(*steps, KNeighborsClassifier(3)).fit(TEXTS, LABELS))
    texts = ["good film", "sehr nett", "", "film", "films"]
    assert warned(model.predict(texts)) == {"no_known_words": rows}
    found = model.explain(texts, include=["novelty"]).explanations
    assert [row for row, each in enumerate(found) if each.novelty.p_value <= 0.05] == rows
    assert [row for row, each in enumerate(found) if each.no_known_words] == rows


def test_a_blank_text_beside_other_features_is_ordinary(tmp_path):
    steps = make_column_transformer((TfidfVectorizer(), "note"), remainder="passthrough")
    pipeline = make_pipeline(steps, LogisticRegression()).fit(pd.DataFrame({"note": TEXTS, "size": range(8)}), LABELS)
    reply = served(tmp_path, pipeline).predict([{"note": note, "size": 1} for note in (" ", "nett", "bad")])
    assert warned(reply) == {"no_known_words": [1]}


def test_a_redacted_text_does_not_tell_which_words_are_known(tmp_path):
    model = served(tmp_path, make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(TEXTS, LABELS), 'redact = "*"')
    assert warned(model.predict(["nett"])) == {}


def test_a_category_is_matched_across_normal_forms_and_a_full_stop_where_only_one_fits(tmp_path):
    known = ["Oslo", "Malm\u00f6", "Co\u0301rdoba", "Acme Inc.", "st", "ST.", "102", "Lima"]
    meant = {"Oslo.": 0, "\uff2fslo": 0, "malmo\u0308.": 1, "C\u00f3rdoba": 2, "acme\u00a0inc": 3, "st.": 5}
    others = ["Malmo", "10\u00b2", "\uff53t", "Oslo.."]
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    pipeline.fit([[each] for each in known], range(8))
    reply = served(tmp_path, pipeline).predict([[each] for each in (*meant, *others)])
    assert reply.predictions[:6] == list(meant.values())
    assert warned(reply) == {"normalized": [0, 1, 2, 3, 4, 5], "unknown_category": [6, 7, 8, 9]}
