"""`predict --reasons` and the terminal's table, against a linear model's own coefficients."""

import io

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.offline.scoring import chunks

X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=["a", "=b", "c"])
CODED = pd.DataFrame({"code": ["007", "=1+1"] * 5})
MODELS = {
    "labels": LogisticRegression().fit(X, X.sum(axis=1) > 0),
    "amounts": Ridge().fit(X, X.sum(axis=1)),
    "tree": DecisionTreeClassifier().fit(X, X.a > 0),
    "text": make_pipeline(CountVectorizer(), LogisticRegression()).fit(["late fee", "paid fee"], ["bad", "good"]),
    "coded": make_pipeline(make_column_transformer((OneHotEncoder(), ["code"])), Ridge()).fit(CODED, [0, 1] * 5),
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons")
    for name, estimator in MODELS.items():
        baseline = X[:1] if name in ("labels", "amounts") else None
        kernelglass.publish(estimator, name, folder / "models", baseline=baseline)

    def command(verb, name, text, *flags):
        (folder / "in.csv").write_text(text)
        places = [folder / "in.csv", "--models", folder / "models", "--cache-dir", folder / "cache"]
        result = CliRunner().invoke(main, [verb, name, *map(str, (*places, *flags))], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    return command


@pytest.mark.parametrize("name", ["labels", "amounts"])
def test_the_leading_reasons_with_workers(run, name, monkeypatch):
    monkeypatch.setattr(chunks, "_MOST_ROWS", 5)
    scored = pd.read_csv(
        io.StringIO(run("predict", name, X.to_csv(index=False), "--reasons", 2, "--workers", 2).stdout)
    )
    effects = (X - X.iloc[0]) * MODELS[name].coef_.ravel()
    if name == "labels":
        effects = effects.mul(np.where(MODELS[name].predict(X), 1, -1), axis=0).clip(lower=0)
    for row, own in effects[1:].iterrows():
        for place, feature in enumerate(own.abs().nlargest(2).index, 1):
            cells = scored.loc[row, [f"reason_{place}{part}" for part in ("", "_value", "_effect")]]
            if own[feature]:
                assert cells.tolist() == pytest.approx([feature.replace("=", "'="), X[feature][row], own[feature]])
            else:
                assert cells.isna().all()


def test_text_stays_text_and_the_file_may_be_scored_again(run, tmp_path):
    for output in ["out.csv", "out.parquet"] * 2:
        run("predict", "coded", "code\n007\n=1+1\nnew\n", "--reasons", 1, "--keep-going", "-o", tmp_path / output)
    assert pd.read_csv(tmp_path / "out.csv", dtype=str).reason_1_value[:2].tolist() == ["007", "'=1+1"]
    typed = pd.read_parquet(tmp_path / "out.parquet")
    assert typed.reason_1_value[:2].tolist() == ["007", "=1+1"]
    assert typed.reason_1_effect[:2].tolist() == pytest.approx(MODELS["coded"][-1].coef_)
    assert typed.reason_1.isna().tolist() == [False, False, True]


def test_a_word_is_a_reasons_value(run):
    scored = pd.read_csv(io.StringIO(run("predict", "text", "text\nlate fee\n", "--reasons", 1).stdout))
    assert (scored.prediction[0], scored.reason_1_value[0]) == ("bad", "late")


def test_a_model_without_reasons_says_why(run):
    result = run("predict", "tree", X.to_csv(index=False), "--reasons", 1)
    assert set(pd.read_csv(io.StringIO(result.stdout)).warnings) == {"unavailable"}
    assert "reasons: a tree keeps no rows" in result.stderr


def test_the_terminal_has_a_table(run):
    shown = " ".join(run("explain", "labels", "a,=b,c\n9,0,0\n", "--include", "reasons").stdout.split())
    effect = (9 - X.a[0]) * MODELS["labels"].coef_[0, 0]
    assert "speaks for True rather than False" in shown
    assert f"a = 9 {effect:+.4f}" in shown
