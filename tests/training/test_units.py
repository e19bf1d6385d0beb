"""Money and percentages mean the same in training and in scoring."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression

import kernelglass
from kernelglass.cli import main

random = np.random.default_rng(0)
PLAIN = pd.DataFrame({"income": random.normal(3500, 900, 40).round(2), "rate": random.uniform(0, 1, 40).round(2)})
PLAIN["y"] = PLAIN.income / 1000 + 5 * PLAIN.rate
DRESSED = PLAIN.assign(income=PLAIN.income.map("${:,.2f}".format), rate=PLAIN.rate.map("{:.0%}".format))


def score(rows):
    Path("new.csv").write_text(f"income,rate\n{rows}\n")
    return CliRunner().invoke(main, ["predict", "m", "new.csv"])


@pytest.mark.parametrize("data", [PLAIN, DRESSED])
def test_either_spelling_gives_one_answer(train, data):
    train(data, "--kind linear")
    lines = score('"$3,000.00",12%\n3000,0.12').stdout.splitlines()
    place = lines[0].split(",").index("prediction") - len(lines[0].split(","))
    assert [float(line.split(",")[place]) for line in lines[1:]] == pytest.approx([3.6, 3.6], abs=0.1)


@pytest.mark.parametrize(("rows", "words"), [("3000,12", "Write 12% or 1200%"), ("€3000,12%", "is in €")])
def test_another_scale_is_refused(train, rows, words):
    train(DRESSED, "--kind linear")
    assert words in score(rows).stderr


@pytest.mark.parametrize(("rows", "words"), [("3000,12%", "Write 0.12 or 12"), ("$1,0\n$2,0\n€3,0", "is in €")])
def test_a_model_that_knows_no_units_does_not_guess(tmp_path, monkeypatch, rows, words):
    monkeypatch.chdir(tmp_path)
    kernelglass.publish(LinearRegression().fit(PLAIN[["income", "rate"]] * [1, 100], PLAIN.y), "m", "models")
    assert words in score(rows).stderr


def test_day_numbers_need_a_decision(refusal):
    assert "--drop opened" in refusal(PLAIN.assign(opened=range(44200, 44600, 10)), "")


def test_a_total_row_is_named_and_not_trained_on(train):
    trained = train(pd.concat([PLAIN, PLAIN.sum().to_frame("Total").T]).reset_index(names="id"), "--kind linear")
    assert trained.report["rows"] == 40
    assert "Line 42 sums up other rows" in trained.output
