"""An edited model answers as scikit-learn's last step does, refitted on the edited rows."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError, NotEditableError
from kernelglass.examples.edit import Addition, Edit, Relabel
from kernelglass.examples.editing import edited, rows_open_to
from kernelglass.formats.native import read_native
from kernelglass.publishing.versions import write_version

RANDOM = np.random.default_rng(0)
ROWS, NEW, ASKED = (RANDOM.normal(size=(count, 3)) * [1, 5, 20] for count in (60, 6, 40))
CLASSES, AMOUNTS = np.array(["b", "c", "d"] * 20), RANDOM.normal(size=60)
IDS = [f"r{row}" for row in range(60)]


def after(edit, folder, fitted, data=ROWS, **options):
    published = kernelglass.publish(fitted, "m", models=folder, data=data, **{"ids": IDS} | options)
    return kernelglass.load(write_version(edited(read_native(published.path), edit), "m", folder).path)


def additions(instances, labels):
    return [Addition(f"n{at}", *each) for at, each in enumerate(zip(instances, labels, strict=True))]


@pytest.mark.parametrize(
    "last",
    [
        KNeighborsClassifier(4),
        RadiusNeighborsClassifier(0.7, weights="distance", outlier_label="c"),
        RadiusNeighborsClassifier(0.7, outlier_label="a"),
    ],
)
@pytest.mark.filterwarnings("ignore:Outlier label")
def test_a_class_appears_and_another_vanishes(last, tmp_path):
    fitted = make_pipeline(StandardScaler(), last).fit(ROWS, CLASSES)
    edit = Edit(additions(NEW.tolist(), "aabbaa"), [Relabel("r0", "e")], IDS[1::3])
    stays = CLASSES != "c"
    labels = ["e", *CLASSES[stays][1:], *"aabbaa"]
    refitted = clone(last).fit(fitted[0].transform(np.vstack([ROWS[stays], NEW])), labels)
    result = after(edit, tmp_path, fitted).predict(ASKED)
    assert result.predictions == refitted.predict(fitted[0].transform(ASKED)).tolist()
    np.testing.assert_allclose(result.probabilities, refitted.predict_proba(fitted[0].transform(ASKED)))


def test_a_regression(tmp_path):
    edit = Edit(additions(NEW.tolist(), range(6)), [Relabel("r59", "2.5")], IDS[:10])
    model = after(edit, tmp_path, KNeighborsRegressor(3).fit(ROWS, AMOUNTS), targets=AMOUNTS)
    refitted = KNeighborsRegressor(3).fit(np.vstack([ROWS[10:], NEW]), [*AMOUNTS[10:59], 2.5, *range(6)])
    np.testing.assert_allclose(model.predict(ASKED).predictions, refitted.predict(ASKED))


def test_a_row_of_a_search_is_replaced_and_its_ids_stay_numbers(tmp_path):
    edit = Edit([Addition("7", NEW[0].tolist())], remove=[7, "3"])
    model = after(edit, tmp_path, NearestNeighbors().fit(ROWS), ids=range(60))
    assert model.predict([NEW[0].tolist(), ROWS[8].tolist()]).predictions == [7, 8]


def test_texts_keep_their_vocabulary_and_a_removed_one_is_not_stored(tmp_path):
    words = [f"w{number}" for number in range(400)]
    texts = [" ".join(RANDOM.choice(words, size)) for size in range(20, 100)]
    fitted = make_pipeline(TfidfVectorizer(), KNeighborsRegressor(3)).fit(texts[:60], AMOUNTS)
    model = after(Edit(additions(texts[60:66], range(6)), remove=["r0"]), tmp_path, fitted, texts[:60])
    refitted = KNeighborsRegressor(3).fit(fitted[0].transform(texts[1:66]), [*AMOUNTS[1:], *range(6)])
    np.testing.assert_allclose(model.predict(texts[66:]).predictions, refitted.predict(fitted[0].transform(texts[66:])))
    nearest = model.explain([texts[62]]).explanations[0].neighbors[0]
    assert (nearest.id, list(nearest.features.values())) == ("n2", [texts[62]])
    assert not any(texts[0].encode() in file.read_bytes() for file in (tmp_path / "m" / "2").iterdir())


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (Edit(remove=["r1", "nobody"]), 'row 1, "remove": the id "nobody" names no row'),
        (Edit(remove=["r1", "r1"]), "comes twice"),
        (Edit([Addition("r1", [0, 0, 0], "b")]), '"r1" is taken'),
        (Edit(relabel=[Relabel("r1", "b")], remove=["r1"]), "also removed"),
        (Edit([Addition("x", [0, "high", 0], "b")]), 'row 0, "x1".*Its id is "x"'),
        (Edit([Addition("x", [0, 0, 0])]), "it is missing"),
        (Edit(relabel=[Relabel("r1", 3)]), "not of the same type"),
        (Edit(remove=IDS[4:]), "too few rows, since the model needs 5"),
    ],
)
def test_a_fault_refuses_the_edit(edit, message, tmp_path):
    with pytest.raises(InvalidInputError, match=message):
        after(edit, tmp_path, KNeighborsClassifier().fit(ROWS, CLASSES))


@pytest.mark.parametrize(("last", "ids", "advice"), [(SVC(), IDS, "refit"), (KNeighborsClassifier(), None, "ids=")])
def test_a_model_that_cannot_be_edited_says_what_to_do(last, ids, advice, tmp_path):
    with pytest.raises(NotEditableError, match=advice):
        after(Edit(remove=["r1"]), tmp_path, last.fit(ROWS, CLASSES), ids=ids)


def test_a_filter_closes_other_rows_and_metadata_travels_with_its_row(tmp_path):
    fitted, tenants = KNeighborsClassifier().fit(ROWS, CLASSES), {"tenant": ["acme", "globex"] * 30}
    model = read_native(kernelglass.publish(fitted, "m", models=tmp_path, data=ROWS, ids=IDS, metadata=tenants).path)

    def as_acme(edit):
        return edited(model, edit, rows_open_to({"tenant": ["acme"]}, model, edit))

    with pytest.raises(InvalidInputError, match="names no row"):
        as_acme(Edit(remove=["r1"]))
    for metadata in (None, {"tenant": "globex"}):
        with pytest.raises(InvalidInputError, match="match its filter"):
            as_acme(Edit([Addition("x", [0, 0, 0], "b", metadata)]))
    kept = as_acme(Edit([Addition("x", [0, 0, 0], "b", {"tenant": "acme"})], remove=["r0"])).training.metadata
    assert [kept.of_row(row)["tenant"] for row in range(60)] == ["globex", "acme"] * 30


def test_strings(tmp_path):
    strings = ["".join(RANDOM.choice(list("ACGT"), 12 + row % 30)) for row in range(76)]
    kernel = {"name": "spectrum", "length": 2}
    gram = kernelglass.gram(kernel, strings)
    distances = np.sqrt(np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0))
    last = KNeighborsRegressor(3, metric="precomputed", weights="distance")
    edit = Edit(additions(strings[60:66], range(6)), remove=IDS[:5])
    model = after(edit, tmp_path, clone(last).fit(distances[:60, :60], AMOUNTS), strings[:60], kernel=kernel)
    refitted = last.fit(distances[5:66, 5:66], [*AMOUNTS[5:], *range(6)])
    np.testing.assert_allclose(model.predict(strings[66:]).predictions, refitted.predict(distances[66:, 5:66]))


@pytest.mark.full
def test_a_smoother_forgets_removed_rows_in_its_baseline_too(tmp_path):
    lines = [f"{name},{a},{b},{c},{y}" for name, (a, b, c), y in zip(IDS, ROWS, AMOUNTS, strict=True)]
    (tmp_path / "rows.csv").write_text("\n".join(["id,a,b,c,y", *lines]))
    flags = ["--kind", "smoother", "--target", "y", "--id-column", "id", "--name", "m", "--models", str(tmp_path)]
    result = CliRunner().invoke(main, ["train", str(tmp_path / "rows.csv"), *flags])
    assert result.exit_code == 0, result.output
    before = read_native(tmp_path / "m" / "1")
    model = edited(before, Edit(relabel=[Relabel("r59", 9)], remove=IDS[:30]))
    points, asked = ((rows - ROWS.mean(axis=0)) / ROWS.std(axis=0) for rows in (ROWS[30:], ASKED))
    weights = np.exp(-cdist(asked, points, "sqeuclidean") / 2 / before.members[0].estimator.bandwidth ** 2)
    answers = kernelglass.load(write_version(model, "m", tmp_path).path).predict(ASKED).predictions
    np.testing.assert_allclose(answers, weights @ [*AMOUNTS[30:59], 9] / weights.sum(axis=1))
    assert cdist(model.baseline.points[0], points).min(axis=1).max() < 1e-9


@pytest.mark.full
@pytest.mark.parametrize("index", ["lsh", "hnsw"])
def test_an_index_finds_new_rows_and_loses_removed_ones(index, tmp_path):
    rows = RANDOM.normal(size=(20_100, 8)) @ RANDOM.normal(size=(8, 256))
    edit = Edit([Addition(row, rows[row].tolist()) for row in range(20_000, 20_100)], remove=range(100))
    model = after(edit, tmp_path, NearestNeighbors().fit(rows[:20_000]), rows[:20_000], ids=range(20_000), index=index)
    assert model.predict(rows[19_900:]).predictions == list(range(19_900, 20_100))
    assert min(model.predict(rows[:100]).predictions) >= 100
    assert model.card["index"]["recall"] > 0.9
