"""A release's database of records opens, and is enough to explain its decisions without the model's file."""

import json
import shutil
from contextlib import closing

import numpy as np
import pytest

from kernelglass.core.settings import Settings
from kernelglass.records import Query, open_store
from kernelglass.records.migrations import LATEST
from tests.frozen.artifacts import FOLDER
from tests.frozen.replay import differences
from tests.frozen.surfaces import http_client


@pytest.fixture(params=range(1, int(LATEST) + 1))
def asked(request, tmp_path):
    (tmp_path / "models").mkdir()
    shutil.copyfile(FOLDER / f"records-{request.param}.db", tmp_path / "models.db")
    return json.loads((FOLDER / f"records-{request.param}.json").read_bytes())


def test_the_records_are_whole(asked, tmp_path):
    with closing(open_store(Settings(models=tmp_path / "models"))) as store:
        oldest_first = list(store.stream(Query("credit")))[::-1]
        assert store.find(Query("credit", id="Zoë", prediction="good")).records == [oldest_first[1]]
    assert [record.record for record in oldest_first] == [id for each in asked for id in each["reply"]["records"]]
    assert [(record.id, record.outcome) for record in oldest_first] == [(4711, "good"), ("Zoë", None), (None, None)]
    assert repr(oldest_first[1].instance["debt"]) == "-0.0"
    assert oldest_first[1].instance["home"] == "r\0ent"
    expected = [row for each in asked for row in each["probabilities"]]
    np.testing.assert_allclose([record.probabilities for record in oldest_first], expected, rtol=1e-9)


def test_each_reply_is_given_again(asked, tmp_path):
    client = http_client(tmp_path / "models", tmp_path / "cache")
    for each in asked:
        again = client.post(each["path"], json={"model": "credit", "records": each["reply"]["records"]})
        assert again.status_code == 200, again.text
        assert list(differences(each["reply"], again.json)) == []
