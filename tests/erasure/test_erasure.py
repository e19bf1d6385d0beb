"""Erasure, judged by searching every byte of the registry, the cache and the database for planted values."""

import io
import shutil
import struct

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.core.settings import Settings
from kernelglass.records.store import Store
from kernelglass.registry import Registry, erasing, open_path, pushing
from kernelglass.registry.compiling.cache import Cache
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from tests.postgres import postgres, postgres_url  # noqa: F401

RANDOM = np.random.default_rng(0)
WORDS = ["refund", "invoice", "login", "password", "late", "parcel", "broken"]
TABLE = pd.DataFrame(
    {
        "text": [" ".join(RANDOM.choice(WORDS, 4)) for _ in range(24)],
        "city": RANDOM.choice(["Oslo", "Lima"], 24),
        "age": RANDOM.normal(size=24),
        "spent": RANDOM.normal(size=24),
    }
)
SECRET = {"text": "refund for zyxwvutsky", "city": "Quuxhaven", "age": 0.123456789, "spent": -0.987654321}
TABLE.loc[5] = SECRET
IDS = [f"ticket-{row}" for row in range(5)] + ["planted-id"] + [f"ticket-{row}" for row in range(6, 24)]
LABELS = np.array(["billing", "access"] * 12)
METADATA = pd.DataFrame({"tenant": ["acme"] * 5 + ["plantedtenant"] + ["other"] * 18})
PLANTED = [b"zyxwvutsky", b"Quuxhaven", b"planted-id", b"plantedtenant", b"0.123456789", struct.pack("d", 0.123456789)]
OTHERS = TABLE.drop(5).reset_index(drop=True)
QUESTION = {"text": "late refund zyxwvutsky", "city": "Oslo", "age": 0.2, "spent": -1}
ASKED = {"text": "late refund", "city": "Oslo", "age": 0.2, "spent": -1}
KEYS = "boss may=predict,explain,examples,records,manage\nbare\n"


def fitted(estimator, rows=slice(None)):
    steps = make_column_transformer(
        (TfidfVectorizer(ngram_range=(1, 2)), "text"),
        (OneHotEncoder(handle_unknown="ignore"), ["city"]),
        (KNNImputer(), ["age", "spent"]),
    )
    return make_pipeline(steps, estimator).fit(TABLE.iloc[rows], LABELS[rows])


KNN = fitted(KNeighborsClassifier(3))


class Desk:
    def __init__(self, folder, more_keys="", **more_settings):
        self.folder, self.models = folder, folder / "models"
        self.publish()
        (self.models / "route.toml").write_text("record = true\n")
        keys = folder.with_name(f"{folder.name}-keys")
        keys.write_text(KEYS + more_keys)
        settings = Settings(models=self.models, cache_dir=folder / "cache", api_keys_file=keys, **more_settings)
        self.registry = Registry(settings).refresh()
        self.http = build_app(Inference(self.registry, settings), settings).test_client()

    def publish(self, model=KNN, rows=slice(None), has_ids=True):
        kept = {"ids": np.array(IDS)[rows].tolist(), "metadata": METADATA.iloc[rows]} if has_ids else {}
        return kernelglass.publish(model, "route", self.models, TABLE.iloc[rows], **kept).path

    def post(self, path, key="boss", **body):
        return self.http.post(path, json=body, headers={"Authorization": f"Bearer {key}"})

    def erase(self, **body):
        return self.post("/models/route/erasures", **body)

    def predict(self, instance=ASKED, **body):
        return self.post("/predict", model="route", instances=[instance], **body)

    def files(self, under=""):
        return {path: path.read_bytes() for path in (self.folder / under).rglob("*") if path.is_file()}

    def leaks(self):
        return [(path, value) for path, content in self.files().items() for value in PLANTED if value in content]

    def run(self, *words):
        variables = {"KERNELGLASS_MODELS": str(self.models), "KERNELGLASS_CACHE_DIR": str(self.folder / "cache")}
        return CliRunner().invoke(main, words, env=variables, catch_exceptions=False)


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_no_byte_is_left_and_other_records_keep_their_answers(desk):
    desk.predict(SECRET, ids=["planted-id"])
    other = desk.predict(ids=["other"]).json
    gone = desk.publish(fitted(KNeighborsClassifier(1)))
    desk.registry.refresh()
    replayed = desk.predict(ids=["another"]).json["records"]
    shutil.copytree(gone, desk.models / "route" / ".publishing-killed")
    shutil.rmtree(gone)  # so that only the cache and the database have it
    desk.registry.refresh()
    assert desk.post("/explain", model="route", records=replayed).status_code == 200
    assert {value for _, value in desk.leaks()} == set(PLANTED)

    before = desk.files("models")
    plan = desk.erase(ids=["planted-id"]).json
    expected = {"rows": 1, "deleted_versions": [1], "new_version": 3, "records": 1, "kept_versions": [2], "drafts": 1}
    assert plan == {"done": False, "unchecked": [], "plan": plan["plan"], **expected}
    assert desk.files("models") == before
    assert desk.erase(ids=["planted-id"], confirm=True, plan=plan["plan"]).json == plan | {"done": True}
    assert desk.leaks() == []

    assert desk.predict(version=1).status_code == 410
    assert desk.predict(version=9).status_code == 404
    for records in other["records"], replayed:
        assert desk.post("/explain", model="route", records=records).json["code"] == "erased"
    assert desk.post("/predict", model="route", records=replayed, version=3).status_code == 200
    left = desk.http.get("/models/route/records", headers={"Authorization": "Bearer boss"}).json["records"]
    assert [record["id"] for record in left] == ["another", "other"]
    assert left[1]["prediction"] == other["predictions"][0]
    assert (left[1]["classes"], left[1]["instance"]) == (["access", "billing"], ASKED)

    refit = KNeighborsClassifier(3).fit(KNN[0].transform(OTHERS), np.delete(LABELS, 5))
    distances, _ = refit.kneighbors(KNN[0].transform(pd.DataFrame([ASKED])))
    (explanation,) = desk.post("/explain", model="route", instances=[QUESTION], trial=True).json["explanations"]
    assert [each["distance"] for each in explanation["neighbors"]] == pytest.approx(distances[0])
    again = desk.erase(ids=["planted-id"], confirm=True).json
    assert (again["done"], again["deleted_versions"], again["new_version"]) == (True, [], None)


@pytest.mark.full
def test_what_an_earlier_removal_left_goes_too_and_nothing_is_pruned(desk):
    desk.publish(fitted(KNeighborsClassifier(3), slice(6, None)), slice(6, None))
    (desk.models / "route.toml").write_text("default_version = 1\n")
    assert desk.post("/models/route/edits", remove=["planted-id"]).json["version"] == 3
    (desk.models / "route.toml").write_text("default_version = 3\nkeep_versions = 1\n")
    assert desk.erase(ids=["planted-id"], confirm=True).json["deleted_versions"] == [1, 3]
    assert desk.leaks() == []
    assert desk.predict().json["version"] == 4
    assert desk.predict(version=2).status_code == 200


def test_an_svm_needs_a_refit_and_a_version_without_ids_is_not_vouched_for(desk):
    desk.predict(SECRET, ids=["planted-id"])
    desk.publish(fitted(SVC()))
    before = desk.files("models")
    refusal = desk.erase(ids=["planted-id"], confirm=True)
    assert (refusal.status_code, refusal.json["code"]) == (409, "needs_refit")
    assert desk.files("models").items() - before.items() <= {(desk.models / ".versions/route/lock", b"")}
    desk.publish(fitted(SVC(), slice(6, None)), slice(6, None), has_ids=False)
    report = desk.erase(ids=["planted-id"], confirm=True).json
    assert (report["done"], report["deleted_versions"], report["records"]) == (False, [1, 2], 1)
    assert [each["version"] for each in report["unchecked"]] == [3]
    assert desk.leaks() == []


STEPS = [(Store, "erase_model"), (Store, "delete"), (erasing.shutil, "rmtree"), (Cache, "erase"), (Store, "scrub")]


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.full
def test_an_interrupted_erasure_by_filter_finishes(desk, monkeypatch, step):
    desk.predict(SECRET, ids=["planted-id"])
    desk.predict(ids=["other"])
    real = getattr(*step)

    def fail(*arguments, **options):
        if options:  # the tidying of a draft
            return real(*arguments, **options)
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(*step, fail)
        assert desk.erase(where={"tenant": "plantedtenant"}, confirm=True).status_code == 507
    assert desk.erase(where={"tenant": "plantedtenant"}, confirm=True).json["done"]
    assert desk.leaks() == []
    assert desk.predict().json["version"] == 2


@pytest.mark.full
def test_a_link_is_not_followed(desk, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "1"
    (desk.models / "route" / "1").rename(outside)
    (desk.models / "route" / "1").symlink_to(outside)
    before = sorted(outside.iterdir())
    report = desk.erase(ids=["planted-id"], confirm=True).json
    assert (report["done"], report["deleted_versions"], report["new_version"]) == (False, [], 2)
    assert "link" in report["unchecked"][0]["reason"]
    assert sorted(outside.iterdir()) == before


def test_a_key_with_a_filter_erases_only_its_own(tmp_path):
    desk = Desk(tmp_path, "acme may=predict,examples,manage where=tenant:acme")
    desk.predict(ids=["ticket-1"])
    desk.predict(ids=["ticket-1"], key="acme")
    for foreign in {"ids": ["planted-id"]}, {"where": {"tenant": "other"}}:
        plan = desk.erase(**foreign, key="acme").json
        assert (plan["rows"], plan["deleted_versions"]) == (0, [])
    report = desk.erase(ids=["ticket-1", "planted-id"], key="acme", confirm=True).json
    assert (report["done"], report["rows"], report["records"]) == (True, 1, 1)
    plan = desk.erase(ids=["ticket-1", "planted-id"]).json
    assert (plan["rows"], plan["records"]) == (1, 1)


def test_a_dead_draft_goes_only_if_something_matches(desk):
    unrelated, holder = (desk.models / "route" / f".publishing-{name}" for name in ("unrelated", "holder"))
    for draft, content in (unrelated, b"half a model"), (holder, b"half a model with never-published"):
        draft.mkdir()
        (draft / "ids.npy").write_bytes(content)
    before = desk.files("models")
    for nothing in {"ids": ["nobody"]}, {"where": {"tenant": "nobody"}}:
        assert desk.erase(**nothing, confirm=True).json["drafts"] == 0
    assert desk.files("models") == before | {desk.models / ".versions/route/lock": b""}
    assert desk.erase(ids=["never-published"], confirm=True).json["drafts"] == 1
    assert (unrelated.exists(), holder.exists()) == (True, False)


@pytest.mark.full
def test_a_push_outlives_an_erasure(desk, monkeypatch):
    joblib.dump(fitted(SVC(), slice(6, None)), stream := io.BytesIO())
    real, reports = pushing.unpack, []

    def unpack_and_erase(*arguments):
        real(*arguments)
        reports.append(desk.erase(ids=["planted-id"], confirm=True).json)

    monkeypatch.setattr(pushing, "unpack", unpack_and_erase)
    settings = Settings(models=desk.models, cache_dir=desk.folder / "cache")
    assert pushing.push(settings, "route", [stream.getvalue()], "model.joblib", None).version == 3
    assert [(each["deleted_versions"], each["drafts"]) for each in reports] == [([1], 0)]


@pytest.mark.full
def test_a_tenant_deletes_only_versions_with_its_rows_and_learns_of_no_others(tmp_path):
    desk = Desk(tmp_path, "acme may=manage where=tenant:acme")
    desk.publish(fitted(KNeighborsClassifier(3), slice(5, None)), slice(5, None))
    shutil.copytree(desk.publish(), desk.models / "route" / ".publishing-killed")
    assert desk.erase(ids=["planted-id"], key="acme").json == desk.erase(ids=["nobody"], key="acme").json
    report = desk.erase(ids=["ticket-1", "planted-id"], key="acme", confirm=True).json
    assert (report["rows"], report["deleted_versions"], report["drafts"]) == (1, [1, 3], 0)
    assert sorted(path.name for path in (desk.models / "route").iterdir()) == ["2", "4"]
    assert desk.erase(where={"tenant": ["other", "plantedtenant", "acme"]}, key="acme").json["rows"] == 4
    assert desk.erase(where={"tenant": "other"}).json["rows"] == 18


def test_a_key_with_a_filter_edits_only_its_own(tmp_path):
    desk = Desk(tmp_path, "acme may=manage where=tenant:acme")
    new = {"id": "new", "instance": ASKED, "label": "access"}
    for foreign in (
        {"remove": ["ticket-6"]},
        {"relabel": [{"id": "ticket-6", "label": "access"}]},
        {"add": [new | {"metadata": {"tenant": "other"}}]},
        {"add": [new | {"id": "ticket-6", "metadata": {"tenant": "acme"}}]},
    ):
        assert desk.post("/models/route/edits", key="acme", **foreign).status_code in (403, 422), foreign
    refusal = desk.post("/models/route/edits", key="acme", **foreign).json
    assert [each["message"] for each in refusal["errors"]] == ['the id "ticket-6" cannot be used. Choose another.']
    assert desk.post("/models/route/edits", key="acme", remove=["ticket-1"]).json["version"] == 2


def test_a_redacted_column_cannot_be_probed(desk):
    (desk.models / "route.toml").write_text('redact = ["tenant"]\n')
    refusal = desk.erase(where={"tenant": "plantedtenant"})
    assert refusal.status_code == 422
    assert "is redacted" in refusal.text
    assert desk.erase(ids=["planted-id"]).json["rows"] == 1


def test_the_filters_of_other_records_lose_the_value(desk):
    asked = desk.predict(where={"tenant": ["plantedtenant", "acme"]}).json["records"]
    assert desk.erase(ids=["planted-id", "ticket-1"], confirm=True).json["done"]
    assert desk.leaks() == []
    (explanation,) = desk.post("/explain", model="route", records=asked, version=2).json["explanations"]
    assert {each["metadata"]["tenant"] for each in explanation["neighbors"]} == {"acme"}


@pytest.mark.full
def test_no_live_row_of_postgresql_keeps_a_value(tmp_path, postgres_url):  # noqa: F811
    import psycopg

    def found():
        with psycopg.connect(postgres_url) as connection:
            tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
            cells = [cell for (table,) in tables for row in connection.execute(f"TABLE {table}") for cell in row]
        content = b" ".join(cell if isinstance(cell, bytes) else str(cell).encode() for cell in cells)
        return {value for value in PLANTED if value in content}

    desk = Desk(tmp_path, database=postgres_url)
    desk.predict(SECRET, ids=["planted-id"])
    other = desk.predict(where={"tenant": ["plantedtenant", "acme"]}).json["records"]
    assert found() >= {b"planted-id", b"plantedtenant", b"zyxwvutsky"}
    report = desk.erase(ids=["planted-id"], confirm=True).json
    assert (report["done"], report["records"]) == (True, 1)
    assert (found(), desk.leaks()) == (set(), [])
    assert desk.post("/explain", model="route", records=other).json["code"] == "erased"
    assert desk.post("/explain", model="route", records=other, version=2).status_code == 200


def test_refusals_change_nothing(desk):
    plan = desk.erase(ids=["planted-id"]).json["plan"]
    desk.predict(ids=["planted-id"])
    assert desk.erase(ids=["planted-id"], confirm=True, plan=plan).json["code"] == "stale"
    assert desk.erase(ids=["planted-id"], confirm=True, key="bare").status_code == 403
    assert desk.erase(ids=IDS, confirm=True).json["code"] == "needs_refit"
    assert desk.post("/models/nothing/erasures", ids=["a"], confirm=True).status_code == 404
    for body in (
        {},
        {"where": {}},
        {"ids": [1.5]},
        {"ids": ["a"], "where": {"tenant": "a"}},
        {"where": {"tennant": "a"}},
    ):
        assert desk.erase(**body, confirm=True).status_code == 422, body
    assert desk.predict().json["version"] == 1


@pytest.mark.full
def test_a_smoother_loses_the_rows_of_its_baseline(desk):
    data = desk.folder.with_name(f"{desk.folder.name}.csv")
    TABLE[["age", "spent"]].assign(id=IDS, y=RANDOM.normal(size=24)).to_csv(data, index=False)
    shutil.rmtree(desk.models)
    shutil.rmtree(desk.folder / "cache")
    desk.run("train", str(data), "--kind", "smoother", "--target", "y", "--id-column", "id", "--name", "route")
    (point,) = open_path(desk.models / "route").model.members[0].examples[5:6, 0]
    assert any(point.tobytes() in content for content in desk.files().values())
    assert desk.erase(ids=["planted-id"], confirm=True).json["done"]
    assert desk.leaks() == []
    assert not any(point.tobytes() in content for content in desk.files().values())


@pytest.mark.full
def test_the_command_shows_its_plan_and_waits_for_yes(desk):
    assert "Versions to delete: 1\n" in desk.run("erase", "route", "--id", "planted-id").output
    assert desk.leaks()
    assert desk.run("erase", "route", "--where", "tenant=plantedtenant", "--yes").output.endswith("Erased.\n")
    assert desk.leaks() == []
