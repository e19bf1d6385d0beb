"""The stored format only grows, and the lock file and the frozen artifacts cover all of it."""

import json
from collections import defaultdict

import pytest

from tests.frozen.artifacts import FOLDER, NAMES, parts_of
from tests.frozen.lock import breaks, grown, is_same, read_lock
from tests.frozen.stored_parts import cache_only_tags, rewrite, storable_parts

ADD = "Add an entry to tests/frozen/recipes.py and run `python -m tests.frozen.add_artifacts`."
NEVER_AT_DEFAULT = {"model.provenance"}  # every writer records where the model came from


@pytest.fixture(scope="module")
def parts():
    return storable_parts()


@pytest.fixture(scope="module")
def frozen():
    """For each tag, the fields of its every occurrence in the artifacts."""
    found = defaultdict(list)
    for name in NAMES:
        for tag, fields in parts_of(name):
            found[tag].append(fields)
    return dict(found)


def test_nothing_locked_has_changed(parts):
    assert breaks(read_lock(), parts) == []


def test_everything_storable_is_locked(parts):
    assert grown(read_lock(), parts) == read_lock(), "Run `python -m tests.frozen.lock`."


def test_every_storable_tag_is_in_an_artifact(parts, frozen):
    assert parts.keys() == frozen.keys(), ADD


def test_parts_of_the_cache_alone_are_neither_locked_nor_frozen(frozen):
    assert cache_only_tags()
    assert not cache_only_tags() & (read_lock().keys() | frozen.keys())


def test_every_optional_field_is_frozen_at_its_default_and_away_from_it(parts, frozen):
    lacking = []
    for tag, fields in parts.items():
        for name, field in fields.items():
            if "default" in field:
                seen = {is_same(each.get(name, field["default"]), field["default"]) for each in frozen.get(tag, ())}
                if False not in seen:
                    lacking.append(f"{tag}.{name} away from its default")
                if True not in seen and f"{tag}.{name}" not in NEVER_AT_DEFAULT:
                    lacking.append(f"{tag}.{name} at its default")
    assert lacking == [], ADD


def test_every_task_of_every_estimator_is_in_an_artifact(frozen):
    tasks = {tag: {fields["task"] for fields in frozen[tag]} for tag in ("svm", "knn", "radius_neighbors")}
    assert tasks["svm"] >= {"classification", "regression", "novelty"}
    assert tasks["knn"] & tasks["radius_neighbors"] >= {"classification", "regression"}


def test_examples_are_frozen_both_dense_and_sparse(frozen):
    assert {kind for fields in frozen["svm"] for kind in fields["examples"]} >= {"array", "csr"}


@pytest.mark.parametrize("name", NAMES)
def test_an_artifact_is_written_again_with_all_that_it_had(name, tmp_path):
    rewrite(FOLDER / name, tmp_path)
    before, after = (json.loads((folder / "manifest.json").read_bytes()) for folder in (FOLDER / name, tmp_path))
    del before["checksums"]["manifest.json"]
    assert without_additions(after, before) == before


def without_additions(new, old):
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], value) for key, value in old.items()}
    if isinstance(new, list) and isinstance(old, list):
        return [without_additions(*pair) for pair in zip(new, old, strict=True)]
    return new
