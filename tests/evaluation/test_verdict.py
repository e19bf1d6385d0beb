"""The verdict of `kernelglass evaluate`: the same rows, a paired test, and costs."""

import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.offline.scoring import chunks

# Each model repeats one column, so a test writes down the answers that it wants.
GRID = pd.DataFrame({"old": [0.0, 0, 1, 1], "new": [0.0, 1, 0, 1]})
NAMES = np.array(["bad", "good"])
OLD, NEW = (LogisticRegression().fit(GRID[[name]], NAMES[GRID[name].astype(int)]) for name in GRID)


def answers(**counts):
    """`bad_01=3` is three rows of the class bad, which the old model calls 0 and the new one 1. x is no value."""
    rows = [
        [*(None if answer == "x" else int(answer) for answer in kind[-2:]), kind[:-3]]
        for kind, count in counts.items()
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["old", "new", "y"]).sample(frac=1, random_state=0)


def run(*words, status=0):
    result = CliRunner().invoke(main, [*words, "--models", "."], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout) if "--json" in words else " ".join(result.output.split())


def publish(*models):
    for model in models:
        kernelglass.publish(model, "m", ".")


def evaluate(table, *flags, status=0):
    table.to_csv("rows.csv", index=False)
    return run("evaluate", "m", "rows.csv", *flags, status=status)


def compare(table, *flags, status=0):
    return evaluate(table, "--target=y", "--version=2", "--against=1", *flags, status=status)


def padded_interval(values, low, high):
    return list(stats.ttest_1samp([*values, low, high], 0).confidence_interval())


@pytest.fixture(autouse=True)
def folder(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setattr(chunks, "_MOST_ROWS", 64)
    monkeypatch.setenv("KERNELGLASS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.toml").write_text("explain = false")  # which spares the studies


def test_refusing_the_hard_rows_does_not_reverse_the_ranking():
    publish(OLD, NEW)
    table = answers(good_11=70, bad_11=20, good_10=8, good_01=1, good_0x=30, good_x1=2)
    alone = [evaluate(table, "--target=y", f"--version={number}", "--json")["accuracy"] for number in (1, 2)]
    assert alone == pytest.approx([78 / 129, 73 / 101])
    report = compare(table, "--json")
    other = report["against"]
    assert (other["accuracy"], report["accuracy"]) == pytest.approx((78 / 99, 71 / 99))
    assert (other["rows"], other["fixed"], other["broken"], other["verdict"]) == (99, 1, 8, "worse")
    assert (report["rows"], report["bad_rows"], other["bad_rows"]) == (101, 30, 2)
    shared = table.dropna()
    assert report["roc_auc"] == pytest.approx(metrics.roc_auc_score(shared.y, shared.new))
    assert other["roc_auc"] == pytest.approx(metrics.roc_auc_score(shared.y, shared.old))
    opening = compare(table).partition("Quality")[0]
    assert opening.startswith("Version 2 of m is worse than version 1")
    assert all(text in opening for text in ("version 2 refused 30", "fixes 1 row", report["digest"], other["digest"]))
    assert "No row of rows.csv has an answer from both" in compare(answers(good_1x=2, good_x1=2), status=1)


@pytest.mark.full
def test_the_verdict_on_accuracy_is_mcnemars():
    publish(OLD, NEW)
    for fixed, broken, same in [(0, 0, 9), (1, 0, 0), (5, 0, 0), (6, 0, 0), (6, 0, 99), (11, 3, 50), (40, 61, 9)]:
        other = compare(answers(good_01=fixed, bad_01=broken, good_11=same), "--json")["against"]
        p_value = min(2 * stats.binom.cdf(min(fixed, broken), fixed + broken, 0.5), 1)
        assert other["difference"]["p_value"] == pytest.approx(p_value)
        assert other["verdict"] == ("unclear" if p_value > 0.05 else "better" if fixed > broken else "worse")
        low, high = other["difference"]["interval"]
        assert -1 <= low <= (fixed - broken) / (fixed + broken + same) <= high <= 1
        assert (low <= 0 <= high) == (p_value > 0.05)


def test_one_model_opens_with_its_result_and_interval():
    publish(NEW)
    table = answers(good_11=30, bad_11=10)
    expected = [stats.beta.ppf(0.025, 30, 11), stats.beta.ppf(0.975, 31, 10)]
    assert evaluate(table, "--target=y", "--json")["result"]["interval"] == pytest.approx(expected)
    assert evaluate(table, "--target=y").startswith("Version 1 of m: accuracy 75.0% That is on 40 rows")


def test_without_labels_there_is_no_verdict():
    publish(OLD, NEW)
    assert evaluate(answers(good_01=30), "--against=1", "--json")["against"]["verdict"] == "unclear"
    assert "no true answers" in evaluate(answers(good_01=30), "--against=1", "--by=y")


def test_costs_turn_the_verdict_whole_and_by_group():
    publish(OLD, NEW)
    table = answers(bad_10=40, good_10=70, good_11=50, bad_11=4, odd_11=1).assign(region=["n", "s", "s"] * 55)
    assert compare(table, "--json")["against"]["verdict"] == "worse"
    report = compare(table, "--cost=BAD=5", "--by=region", "--json")
    old, new = (np.where(table.y == "bad", 5, 1) * (NAMES[table[name]] != table.y) for name in GRID)
    assert (report["cost"], report["against"]["cost"], report["against"]["verdict"]) == (91, 221, "better")
    assert report["against"]["difference"]["interval"] == pytest.approx(padded_interval(new - old, -5, 5))
    assert report["result"]["interval"] == pytest.approx(padded_interval(new, 0, 5))
    assert (report["against"]["fixed_cost"], report["against"]["broken_cost"]) == (5 * 40, 70)
    assert report["costs"]["baseline"] == {"always": "bad", "cost": 121, "cost_per_row": 121 / 165}
    for group, region in zip(report["by"]["groups"], "ns", strict=True):
        rows, other = table.region == region, group["against"]
        assert (group["cost"], other["cost"]) == (new[rows].sum(), old[rows].sum())
        assert (other["fixed"], other["broken"]) == ((new < old)[rows].sum(), (new > old)[rows].sum())
        assert other["accuracy"] == pytest.approx((old[rows] == 0).mean())


def test_a_few_cheap_rows_do_not_outweigh_a_costly_one_that_may_come():
    publish(OLD, NEW)
    table = answers(good_01=15, good_11=80)
    assert compare(table, "--cost=bad=100", "--json")["against"]["verdict"] == "unclear"
    poor = evaluate(answers(good_11=8, bad_11=1), "--target=y", "--cost=bad=100")
    assert 'cost 100, no better than the 8 of always answering "bad"' in poor


def test_costs_that_do_not_fit_are_refused():
    publish(OLD, NEW)
    table = answers(good_11=2)
    assert "no class of the model" in compare(table, "--cost=ugly=5", status=1)
    assert "twice" in compare(table, "--cost=bad=5", "--cost=Bad=2", status=1)
    assert "above 0" in compare(table, "--cost=bad=0", status=2)
    assert "Give --target" in evaluate(table, "--cost=bad=5", status=1)


@pytest.mark.full
def test_a_version_remembers_the_costs_of_its_training():
    table = answers(bad_00=20, bad_11=6, good_11=30, good_00=9)
    table.to_csv("train.csv", index=False)
    for costs in (["--cost=bad=7"], ["--cost=bad=2"], []):
        run("train", "train.csv", "--name=m", "--target=y", "--kind=tree", "--max-depth=1", *costs)
    for flags, price, source in [
        (["--version=1"], 7, "model"),
        (["--version=2", "--against=1"], 2, "model"),
        (["--version=3", "--against=1"], 7, "against"),
        (["--version=2", "--against=1", "--cost=bad=3"], 3, "given"),
    ]:
        report = evaluate(table, "--target=y", "--json", *flags)
        (_, missed), (lost, _) = report["confusion"]
        assert (report["cost"], report["costs"]["source"]) == (price * missed + lost, source)
        assert any('are 7 for "bad"' in remark for remark in report["remarks"]) == (price == 2)
    assert "costs that version 2 was trained with" in compare(table)


def test_a_regression_goes_by_its_absolute_errors():
    publish(*(LinearRegression().fit(GRID[[name]], GRID[name]) for name in GRID))
    y, noise, more = np.random.default_rng(0).normal(size=(3, 150))
    table = pd.DataFrame({"old": y + noise, "new": y + more / 2, "y": y})
    other, excess = compare(table, "--json")["against"], np.abs(more / 2) - np.abs(noise)
    assert (other["verdict"], other["fixed"], other["broken"]) == ("better", sum(excess < 0), sum(excess > 0))
    largest = np.abs(excess).max()
    assert other["difference"]["interval"] == pytest.approx(padded_interval(excess, -largest, largest))
    assert "same answer on every row" in compare(table.assign(new=table.old * (1 + 1e-13)))
    assert compare(table.assign(old=9.0, new=8.0, y=0.0)[:2], "--json")["against"]["verdict"] == "unclear"
    assert "for a model with classes" in compare(table, "--cost=1=2", status=1)


def test_naming_the_classes_makes_no_version_better():
    coded = LogisticRegression().fit(GRID[["new"]], GRID.new.astype(int))
    publish(coded)
    kernelglass.publish(coded, "m", ".", class_names={0: "bad", 1: "good"})
    other = compare(answers(good_11=30, bad_11=10), "--json")["against"]
    assert (other["accuracy"], other["fixed"], other["verdict"]) == (0.75, 0, "unclear")


def test_nineteen_classes_have_a_matrix_for_each_model(tmp_path):
    codes = pd.DataFrame(
        {"old": range(19), "new": range(19), "y": [f"kind {letter}" for letter in "abcdefghijklmnopqrs"]}
    )
    publish(*(DecisionTreeClassifier().fit(codes[[name]], codes.y) for name in GRID))
    printed = compare(codes.assign(old=[18, *range(1, 19)]), "-o", "r.html")
    compare(codes, "-o", "r.html")  # it may replace its own page
    assert "kind a kind s 1" in printed
    assert (tmp_path / "r.html").read_text().count("#19 kind s") == 2
