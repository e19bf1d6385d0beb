"""What becomes of each column and row, and what is refused."""

import json
import sys

import numpy as np
import pandas as pd
import pytest

from kernelglass.offline.training import checks
from tests.sweeps import crossed

RANDOM = np.random.default_rng(0)
GOOD = np.arange(40) % 2 == 0
TABLE = pd.DataFrame(
    {
        "ticket": [f"T{n:03}" for n in range(40)],
        "day": [f"2024-01-{n % 28 + 1:02}" for n in range(40)],
        "size": RANDOM.normal(size=40).round(3),
        "floor": RANDOM.integers(3, size=40),
        "member": RANDOM.choice(["true", "false", ""], 40),
        "town": RANDOM.choice(["Ely", "Rye", ""], 40),
        "note": [f"a {'lovely warm' if good else 'nasty cold'} room number{n}" for n, good in enumerate(GOOD)],
        "y": np.where(GOOD, "good", "bad"),
    }
)
NUMBERS = TABLE[["size", "floor", "y"]]


def types_of(model):
    return {feature["name"]: feature["type"] for feature in model.card["features"]}


def test_types_are_worked_out_and_printed(train):
    trained = train(TABLE)
    expected = {"size": "number", "floor": "number", "member": "category", "town": "category", "note": "text"}
    assert types_of(trained.model) == expected
    printed = {line.split()[0]: line for line in trained.output.splitlines() if line}
    assert "left out  like an id" in printed["ticket"]
    assert "dates" in printed["day"]
    provenance = json.dumps(trained.model.card["provenance"])
    assert not any(value in provenance for value in ("Ely", "lovely", "T001"))


def test_codes_that_look_alike_get_a_notice(train):
    assert '"Aa", "aa" count as different' in train(NUMBERS.assign(gene=["Aa", "aa"] * 20)).output


def test_spellings_of_a_class_or_a_category_are_one(train):
    labels = ["stay" if good else "cafe\u0301" for good in GOOD]
    labels[:2] = [label.upper() for label in labels[:2]]
    towns = ["Mu\u0308nster", "M\u00fcnster", "\uff45ly.", "Ely", "Ely"] * 8
    card = train(NUMBERS.assign(town=towns, y=labels)).model.card
    assert card["classes"] == ["caf\u00e9", "stay"]
    assert card["features"][-1]["categories"] == ["Ely", "M\u00fcnster"]


def test_flags_overrule_types_and_the_task(train):
    model = train(TABLE, "--type floor=category --type TICKET=category --drop note --drop size --drop member").model
    assert types_of(model) == dict.fromkeys(["ticket", "floor", "town"], "category")
    assert train(NUMBERS.assign(y=GOOD * 1)).model.card["classes"] == [0, 1]
    assert train(NUMBERS.assign(y=GOOD * 1), "--task regression").model.card["task"] == "regression"
    assert "y" not in types_of(train(NUMBERS, "--task novelty").model)


@pytest.mark.parametrize(
    "flags",
    ["", "--kernel chi2", "--kernel laplacian", "--kernel cosine --probabilities", "--kind knn --p 3", "--kind knn"],
)
def test_free_text_is_learned_from(train, flags):
    table = TABLE[["note", "y"]].assign(note=TABLE.note.mask(TABLE.index == 3))
    model = train(table, flags).model
    assert model.predict([["so lovely and warm"], ["nasty and cold"]]).predictions == ["good", "bad"]


@crossed(y=[TABLE.y, TABLE["size"] * 2], kind=["svm", "knn"])
def test_skipped_rows_still_count_in_training_row(train, kind, y):
    table = TABLE.assign(y=y.mask(TABLE.index.isin([0, 7])))
    table.loc[7, ["town", "ticket"]] = ["Nowhere", None]
    table.loc[0, "size":"note"] = table.loc[2, "size":"note"]  # a skipped twin must not take the other's place
    trained = train(table, f"--kind {kind} --skip-missing-target --id-column ticket")
    assert (trained.report["rows"], trained.report["skipped_rows"]) == (38, 2)
    instances = table.replace("", None)[list(types_of(trained.model))].assign(member=True)
    for explanation in trained.model.explain(instances, top="all").explanations:
        for example in explanation.neighbors or explanation.decisions[0].terms:
            row = table.loc[example.training_row]
            assert (example.id, example.features["size"]) == (row.ticket, row["size"])
            assert example.label == pytest.approx(row.y)


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        (NUMBERS.assign(y="same"), "", 'only one class, "same"'),
        (NUMBERS.assign(y=TABLE.y.mask(TABLE.index == 4, "odd")), "", 'only one of "odd" (line 6)'),
        (NUMBERS.assign(y=TABLE.y.mask(TABLE.index.isin([1, 5]))), "", "lines 3, 7. Fill it in, or give --skip-"),
        (NUMBERS.assign(y=1.5), "", "never changes"),
        (NUMBERS, "--kind knn --k 41", "above the number of rows, 40"),
        (NUMBERS, "--kind knn --k 35", "32 rows left"),
        (NUMBERS, "--kind knn --k 30 --search", "rows of a fold"),
        (NUMBERS, "--kernel linear --hard-margin", "not separable"),
        (NUMBERS, "--kernel sigmoid --hard-margin", "not separable"),
        ("a,y\n1,p\n1,q\n2,p\n3,q\n", "--hard-margin", "not separable"),
        (NUMBERS, "--kernel chi2 --no-scale", '"size" has one on lines'),
        (NUMBERS, "--gamma 1 --sigma 1", "not both"),
        (NUMBERS, "--kernel linear --gamma 1", "the kernel is linear"),
        (NUMBERS, "--k 3", "does not apply to --kind svm"),
        (NUMBERS, "--epsilon 0", "the task is classification"),
        (NUMBERS, "--C inf", "--hard-margin"),
        (NUMBERS, "--gamma nan", "finite"),
        (NUMBERS, "--C 1 --gamma 1 --search", "nothing to choose"),
        (NUMBERS, "--class-weight fine=2", 'the classes are "bad", "good"'),
        (NUMBERS, "--task regression", "line 2"),
        (NUMBERS, "--drop sise", 'no column "sise"'),
        (NUMBERS, "--id-column y", "Both --target and --id-column"),
        (NUMBERS, "--type floor=text", "too few words"),
        (NUMBERS.drop(columns="y"), "", "Give --target"),
        (TABLE[["ticket", "y"]], "", "no column is left"),
        (TABLE, "--id-column town", "is missing on lines"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause_and_publish_nothing(refusal, data, flags, message):
    assert message in refusal(data, flags)


def test_a_kernel_matrix_too_big_for_memory(refusal, train, monkeypatch):
    monkeypatch.setattr(checks, "memory_bytes", lambda: 3 * 8 * 30**2)
    assert "at most 30 rows" in refusal(NUMBERS, "--kernel laplacian")
    assert train(NUMBERS, "--kernel rbf").report["rows"] == 40


def test_a_missing_extra_gives_the_install_command(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert 'pip install ".[train]"' in refusal(NUMBERS)


def test_a_long_run_of_like_columns_takes_one_line(train):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 40))).add_prefix("e")
    output = train(table, "--task search --drop e2").output
    listed = [line.split("  ")[1] for line in output.splitlines() if line.startswith("  e")]
    assert listed == ["e0", "e1", "e2", "e3 to e39 (37 columns)"]
