"""`where` and `like`, against scikit-learn fitted on the matching rows alone."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError
from kernelglass.registry import Registry
from kernelglass.service import filtering, like
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(size=(60, 2)) * [1, 50], columns=["a", "b"])
ASKED = pd.DataFrame(RANDOM.normal(size=(5, 2)) * [0.5, 25], columns=["a", "b"])
AMOUNTS = ROWS.a.to_numpy() + RANDOM.normal(0, 0.5, 60)
LABELS = np.where(AMOUNTS > 0, "up", "down")
KEPT = pd.DataFrame({"tenant": ["tiny"] * 2 + ["acme", "globex"] * 29, "year": [2020, 2021, 2022] * 20})
IDS = [f"{tenant}-{row}" for row, tenant in enumerate(KEPT.tenant)]
ACME = np.flatnonzero(KEPT.tenant == "acme")
ALL_PARTS = ["features", "vectors", "attributions", "counterfactual", "robustness", "novelty"]


def published(folder, last, answers=LABELS, name="route"):
    pipeline = make_pipeline(StandardScaler(), clone(last)).fit(ROWS, answers)
    kernelglass.publish(pipeline, name, folder, data=ROWS, ids=IDS, metadata=KEPT)
    return kernelglass.load(folder / name), pipeline[0].transform


@pytest.mark.parametrize(
    ("last", "answers"),
    [
        (KNeighborsClassifier(3), LABELS),
        (KNeighborsRegressor(4, weights="distance", p=1), AMOUNTS),
        (RadiusNeighborsRegressor(radius=2.5), AMOUNTS),
    ],
    ids=["votes", "weighted", "radius"],
)
def test_answers_are_those_of_a_fit_on_the_matching_rows(tmp_path, last, answers):
    model, scaled = published(tmp_path, last, answers)
    where = {"tenant": "acme", "year": [2020, "2021"]}
    rows = ACME[KEPT.year[ACME] < 2022]
    expected = clone(last).fit(scaled(ROWS)[rows], answers[rows]).predict(scaled(ASKED))
    assert model.predict(ASKED, where=where).predictions == pytest.approx(expected.tolist())
    for own in (rows[0], 3):  # the second does not match
        others = rows[rows != own]
        expected = clone(last).fit(scaled(ROWS)[others], answers[others]).predict(scaled(ROWS)[[own]]).tolist()
        assert model.predict(like=[IDS[own]], where=where).predictions == pytest.approx(expected)
        (explained,) = model.explain(like=IDS[own], where=where, include=ALL_PARTS).explanations
        assert [explained.prediction] == pytest.approx(expected)
        assert {each.training_row for each in explained.neighbors} <= set(others)
        assert all(each.id == IDS[each.training_row] for each in explained.neighbors)


def test_a_search_gives_as_many_as_match(tmp_path):
    model, scaled = published(tmp_path, NearestNeighbors(n_neighbors=3), None)
    nearest = NearestNeighbors().fit(scaled(ROWS)[ACME]).kneighbors(n_neighbors=4)[1][:2]
    found = model.predict(like=[IDS[row] for row in ACME[:2]], where={"tenant": "acme"}, k=4)
    assert found.neighbors == np.array(IDS)[ACME][nearest].tolist()
    few = model.predict(ASKED, where={"tenant": "tiny"}, k=50)
    assert sorted(few.neighbors[0]) == IDS[:2]
    assert "few_matches" in [each.code for each in few.warnings]


def test_a_stored_row_of_a_search_has_its_distances_split_without_a_copy_of_all_rows(tmp_path, monkeypatch):
    model, scaled = published(tmp_path, NearestNeighbors(n_neighbors=3), None)
    sizes, view_of = [], like.view_of
    monkeypatch.setattr(like, "view_of", lambda whole, rows: sizes.append(len(rows)) or view_of(whole, rows))
    (found,) = model.explain(like=IDS[:1], include=["features", "attributions", "reasons"]).explanations
    nearest = NearestNeighbors().fit(scaled(ROWS)).kneighbors(n_neighbors=3)[1][0]
    parts = [[each.distance_by_feature[name] for name in ROWS] for each in found.neighbors]
    assert parts == pytest.approx((scaled(ROWS)[nearest] - scaled(ROWS)[0]) ** 2)
    assert max(sizes) < 10


def test_fewer_rows_than_k_still_vote(tmp_path):
    model, _ = published(tmp_path, KNeighborsRegressor(3), AMOUNTS)
    explained = model.explain(ASKED[:1], where={"tenant": "tiny"}, include=["vectors"])
    assert explained.explanations[0].prediction == pytest.approx(AMOUNTS[:2].mean())
    kernelglass.verify(explained, model.card)


def test_texts_and_strings(tmp_path):
    texts = pd.DataFrame({"text": [" ".join(RANDOM.choice(list("ACGT"), (9, 2)).view("U2")[:, 0]) for _ in IDS]})
    words = make_column_transformer((TfidfVectorizer(), "text"))
    pipeline = make_pipeline(words, KNeighborsRegressor(29, weights="distance")).fit(texts, AMOUNTS)
    kernelglass.publish(pipeline, "texts", tmp_path, data=texts, ids=IDS, metadata=KEPT)
    points = words.transform(texts)
    expected = clone(pipeline[-1]).fit(points[ACME], AMOUNTS[ACME]).predict(points[:2])
    strings, kernel = texts.text.str.replace(" ", "").tolist(), {"name": "spectrum", "length": 2}
    gram = kernelglass.gram(kernel, strings)
    apart = np.sqrt(np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0))
    knn = KNeighborsRegressor(29, weights="distance", metric="precomputed").fit(apart, AMOUNTS)
    kernelglass.publish(knn, "strings", tmp_path, data=strings, ids=IDS, kernel=kernel, metadata=KEPT)
    of_strings = clone(knn).fit(apart[ACME][:, ACME], AMOUNTS[ACME]).predict(apart[:2, ACME])
    for name, answers, shown in (("texts", expected, texts.text), ("strings", of_strings, strings)):
        model = kernelglass.load(tmp_path / name)
        found = model.explain(like=IDS[:2], where={"tenant": "acme"}, include=["features", "novelty"]).explanations
        assert [each.prediction for each in found] == pytest.approx(answers)
        assert all([*each.features.values()] == [shown[each.training_row]] for each in found[0].neighbors)


def test_a_smoother_from_the_command_line(tmp_path):
    data, asked, models = tmp_path / "rows.csv", tmp_path / "asked.csv", ["--models", str(tmp_path / "models")]
    ROWS.assign(amount=AMOUNTS, tenant=KEPT.tenant).to_csv(data, index=False)
    ASKED.to_csv(asked, index=False)
    flags = ["--target", "amount", "--name", "smooth", "--kind", "smoother", "--keep", "tenant"]
    trained = CliRunner().invoke(main, ["train", str(data), *flags, *models])
    assert trained.exit_code == 0, trained.output
    model = kernelglass.load(tmp_path / "models" / "smooth")
    everyone = model.explain(ASKED, top="all", include=["vectors"]).explanations
    own = [[each for each in found.neighbors if each.training_row in ACME] for found in everyone]
    closeness = [[np.exp(-0.5 * (each.distance / model.card["bandwidth"]) ** 2) for each in rows] for rows in own]
    expected = [np.average([each.label for each in rows], weights=w) for rows, w in zip(own, closeness, strict=True)]
    scored = CliRunner().invoke(main, ["predict", "smooth", str(asked), "--among", "tenant=acme", *models])
    assert pd.read_csv(io.StringIO(scored.stdout)).prediction.tolist() == pytest.approx(expected)


def test_no_message_names_the_categories_of_other_rows(tmp_path):
    rows = pd.DataFrame({"desk": KEPT.tenant + "-" + KEPT.year.astype(str)})
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), KNeighborsClassifier(3)).fit(rows, LABELS)
    kernelglass.publish(pipeline, "desks", tmp_path, data=rows, metadata=KEPT)
    model, where = kernelglass.load(tmp_path / "desks"), {"tenant": "acme"}
    assert "globex" in repr(model.predict({"desk": "new"}).warnings)
    assert "globex" not in str(vars(model.explain({"desk": "new"}, where=where, include=ALL_PARTS)))
    with pytest.raises(InvalidInputError, match="acme-2020") as refusal:
        model.explain({"desk": "new"}, where=where, counterfactual={"allowed": {"desk": ["other"]}})
    assert "globex" not in str(refusal.value)


def test_refusals(tmp_path):
    model, _ = published(tmp_path, KNeighborsClassifier(3))
    (tmp_path / "route.toml").write_text('redact = ["year", "a"]\n')
    redacted, (svm, _) = kernelglass.load(tmp_path / "route"), published(tmp_path, SVC(), name="svm")
    for asked, where, message in (
        (model, {"tenant": "nobody"}, "no training row matches"),
        (model, {"tenant": []}, "no training row matches"),
        (model, {"tennant": "acme"}, "not among the columns"),
        (model, {"tenant": {"not": "acme"}}, "takes a text"),
        (svm, {"tenant": "acme"}, "cannot filter"),
        (redacted, {"year": 2020}, "is redacted"),
        (redacted, {"year": 1900}, "is redacted"),
    ):
        with pytest.raises(InvalidInputError, match=message):
            asked.predict(ASKED, where=where)
    with pytest.raises(InvalidInputError, match="redacted values"):
        redacted.explain(like=IDS[:1], include=["counterfactual"])
    assert str(ROWS.a[0])[:8] not in repr(redacted.explain(like=IDS[:1]))


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tenants")
    models, keys = folder / "models", folder / "keys"
    published(models, KNeighborsClassifier(3))
    published(models, SVC(), name="svm")
    (models / "route.toml").write_text("record = true\n")
    published(models, KNeighborsClassifier(3), name="hidden")
    (models / "hidden.toml").write_text('record = true\nredact = ["year"]\n')
    every = "may=predict,explain,examples,records,manage"
    keys.write_text(f"owner {every}\nblind may=predict,explain\ntiny {every} where=tenant:tiny\n")
    keys.write_text(f"{keys.read_text()}clerk may=predict,records\nold {every} where=year:2020\n")
    made = ["key", "acme", "--may", every[4:], "--where", "tenant=acme", "--api-keys-file", str(keys)]
    secrets = {"acme": CliRunner().invoke(main, made).stdout.strip()}
    settings = Settings(models=models, api_keys_file=keys, cache_dir=folder / "cache")
    registry = Registry(settings)
    registry.refresh()
    client = build_app(Inference(registry, settings), settings).test_client()

    def ask(key, path, method=None, **body):
        headers = {"Authorization": f"Bearer {secrets.get(key, key)}"}
        return client.open(path, method=method or ("POST" if body else "GET"), json=body or None, headers=headers)

    return ask


ONE = {"model": "route", "instances": ASKED[:1].to_dict("records")}


def test_a_key_has_only_its_rows(ask):
    explained = ask("acme", "/explain", **ONE, include=ALL_PARTS)
    assert explained.status_code == 200
    assert "globex" not in explained.text
    assert "globex" not in ask("acme", "/v1/models/route:explain", instances=ONE["instances"]).text
    card = ask("acme", "/models/route").json
    assert card["counts"]["training_rows"] == len(ACME)
    assert card["example"] in ROWS.loc[ACME].to_dict("records")
    wider = ask("acme", "/explain", **ONE, include=ALL_PARTS, where={"tenant": ["acme", "globex"]})
    assert wider.json["explanations"] == explained.json["explanations"]
    assert ask("acme", "/predict", **ONE, where={"tenant": "globex"}).status_code == 422
    assert ask("acme", "/predict", model="route", like=[IDS[2]]).status_code == 200
    assert ask("acme", "/predict", model="route", like=[IDS[3]]).status_code == 422
    assert ask("tiny", "/explain", **ONE, include=ALL_PARTS).status_code == 200


def test_a_key_lists_edits_and_erases_only_its_rows(ask):
    listed = ask("acme", "/models/route/examples").json["examples"]
    assert [each["training_row"] for each in listed] == ACME.tolist()
    refused = ask("acme", "/models/route/edits", remove=[IDS[3]])
    assert refused.status_code == 422
    unknown = ask("acme", "/models/route/edits", remove=["globex-0"])
    assert refused.json["errors"][0]["message"] == unknown.json["errors"][0]["message"].replace("globex-0", IDS[3])
    plan = ask("acme", "/models/route/erasures", where={"year": 2020}).json
    assert plan["rows"] == (KEPT.year[ACME] == 2020).sum()
    assert ask("acme", "/models/svm/erasures", ids=[IDS[2]]).status_code == 403


def test_what_is_closed(ask):
    assert ask("acme", "/predict", **ONE | {"model": "svm"}).status_code == 403
    assert ask("acme", "/models/svm").status_code == 403
    assert ask("acme", "/models/route/default", "PUT", version=1).status_code == 403
    assert ask("acme", "/models/route/versions", "POST").status_code == 403
    assert ask("blind", "/predict", **ONE, where={"tenant": "acme"}).status_code == 403
    assert ask("blind", "/predict", model="route", like=IDS[:1]).status_code == 403


def test_records_keep_their_filter(ask):
    ours = ask("acme", "/explain", **ONE, ids=["same"], where={"year": 2020}).json
    theirs = ask("tiny", "/predict", **ONE, ids=["same"]).json
    assert ask("owner", "/explain", model="route", records=ours["records"]).json["explanations"] == ours["explanations"]
    assert "globex" not in json.dumps(ask("owner", "/explain", model="route", records=theirs["records"]).json)
    assert ask("acme", "/explain", model="route", records=theirs["records"]).status_code == 404
    assert ask("acme", f"/models/route/records?record={theirs['records'][0]}").json["records"] == []
    assert [each["record"] for each in ask("acme", "/models/route/records?id=same").json["records"]] == ours["records"]
    ask("acme", "/models/route/outcomes", outcomes=[{"id": "same", "outcome": "up"}])
    assert [each["outcome"] for each in ask("owner", "/models/route/records?id=same").json["records"]] == [None, "up"]


def test_a_record_gives_its_filter_to_those_who_could_send_it(ask):
    def filter_seen(reader, asker, model="route", **where):
        [made] = ask(asker, "/predict", **ONE | {"model": model}, **({"where": where} if where else {})).json["records"]
        [record] = ask(reader, f"/models/{model}/records?record={made}").json["records"]
        return {name: value for name, value in record.items() if name.startswith("where")}

    assert filter_seen("owner", "owner") == {}
    assert filter_seen("owner", "owner", year=2020) == {"where": {"year": [2020]}}
    wide = {"tenant": ["acme", "globex"], "year": 2020}
    assert filter_seen("owner", "acme", **wide) == {"where": {"tenant": ["acme"], "year": [2020]}}
    assert filter_seen("acme", "acme", **wide) == {"where": {"year": [2020]}}
    assert filter_seen("clerk", "acme") == {"where_withheld": True}
    assert filter_seen("owner", "acme", "hidden") == {"where": {"tenant": ["acme"]}}
    assert filter_seen("owner", "old", "hidden") == {"where_withheld": True}
    assert filter_seen("old", "old", "hidden") == {}


def test_a_card_names_the_columns_that_the_key_may_filter_by(ask):
    asked = [("owner", "route"), ("acme", "route"), ("owner", "hidden"), ("blind", "route"), ("owner", "svm")]
    named = [ask(key, f"/models/{model}").json.get("filterable") for key, model in asked]
    assert named == [["tenant", "year"], ["tenant", "year"], ["tenant"], None, None]


TENSOR = {"name": "input-0", "datatype": "FP64", "shape": [60, 2], "data": ROWS.to_numpy().tolist()}
PROTOCOLS = {
    "/invocations": lambda more: {"inputs": TENSOR["data"], "params": {"model": "route"} | more},
    "/v1/models/route:predict": lambda more: {"instances": TENSOR["data"]} | more,
    "/v2/models/route/infer": lambda more: {"inputs": [TENSOR], "parameters": more},
}


@pytest.mark.parametrize("path", PROTOCOLS)
def test_every_protocol_obeys_both_filters(ask, path):
    points, of_2020 = StandardScaler().fit_transform(ROWS), np.flatnonzero(KEPT.year == 2020)
    where = json.dumps({"year": 2020}) if "v2" in path else {"year": 2020}
    for key, more, rows in [
        ("acme", {}, ACME),
        ("owner", {"where": where}, of_2020),
        ("acme", {"where": where}, np.intersect1d(ACME, of_2020)),
    ]:
        reply = ask(key, path, **PROTOCOLS[path](more | {"trial": True})).json
        answers = reply["outputs"][0]["data"] if "v2" in path else reply["predictions"]
        assert answers == KNeighborsClassifier(3).fit(points[rows], LABELS[rows]).predict(points).tolist()
    assert ask("acme", path, **PROTOCOLS[path]({"where": {"tenant": "globex"}})).status_code in (400, 422)
    misplaced = {"parameters": {"where": where}} if "v1" in path else {"where": where}
    assert ask("owner", path, **PROTOCOLS[path]({"where": where}) | misplaced).status_code in (400, 422)


def test_the_copies_of_all_models_share_one_bound_in_bytes(tmp_path, monkeypatch):
    rows, made, real = np.random.default_rng(0).normal(size=(60, 500)), [], filtering.view_of
    kernelglass.publish(KNeighborsClassifier(3).fit(rows, LABELS), "wide", tmp_path, rows, metadata=KEPT)
    one, other = kernelglass.load(tmp_path / "wide"), kernelglass.load(tmp_path / "wide")
    monkeypatch.setattr(filtering, "view_of", lambda *given: made.append(1) or real(*given))
    for tenant, most_bytes, copies in ("acme", 20 * rows[ACME].nbytes, 2), ("globex", 2 * rows[ACME].nbytes, 3):
        monkeypatch.setattr(filtering, "_MOST_BYTES", most_bytes)
        made.clear()
        for model in one, other, one, one:
            model.predict(rows[:1], where={"tenant": tenant})
        assert len(made) == copies
