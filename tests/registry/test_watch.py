"""A server's watcher while its folder changes."""

import gc
import logging
import os
import shutil
import signal
from pathlib import Path

import pytest

from kernelglass.errors import NotReadyError
from tests.registry.folders import errors, model_bytes, put
from tests.registry.workers import watcher_id


def digest_of(watcher):
    return watcher.snapshot.choose("a").digest


def test_a_rollout_leaves_no_gap_and_each_change_of_default_is_logged(models, new_watcher, caplog):
    caplog.set_level(logging.INFO, "kernelglass")
    digests = [put(models / "a/1/model.joblib")]
    watcher = new_watcher()
    watcher.until(lambda: watcher.snapshot.ready)

    def roll(condition):
        for _ in range(4):
            watcher.run(0.5)
            assert digest_of(watcher) in digests[-2:]
        assert condition()
        watcher.run(10)

    put(models / "a/1/model.joblib", model_bytes(1)[:300])
    roll(lambda: errors(watcher) and digest_of(watcher) == digests[0])
    assert "keeps serving" in caplog.text

    digests.append(put(models / "a/1/model.joblib", model_bytes(1)))
    roll(lambda: digest_of(watcher) == digests[-1] and not errors(watcher))

    (models / "a/1").rename(models / "a/.old")
    digests.append(put(models / "a/2/model.joblib", model_bytes(2)))
    roll(lambda: watcher.snapshot.listing()[0]["versions"] == [{"version": 2, "state": "ready", "digest": digests[-1]}])

    assert [line for line in caplog.messages if "default" in line] == [
        'The default of model "a" is version 1.',
        'The default of model "a" changed from version 1 to version 2.',
    ]


def test_a_starting_model_does_not_answer_with_an_older_version(models, new_registry, new_watcher, children):
    put(models / "a/1/model.joblib")
    new_registry().refresh()
    (models / "a/2").mkdir()
    with (models / "a/2/model.joblib").open("wb") as file:
        file.truncate(2**38)  # all holes, but minutes to hash
    watcher = new_watcher()
    watcher.until(lambda: watcher.snapshot.choose("a", 1))
    assert not watcher.snapshot.ready
    with pytest.raises(NotReadyError, match=r"Version 2 .* is loading"):
        digest_of(watcher)


def test_a_vanishing_folder_a_link_swap_and_a_removal(tmp_path, new_watcher):
    first, second = (put(tmp_path / f"release{seed}/a.joblib", model_bytes(seed)) for seed in (0, 1))
    link = tmp_path / "current"
    link.symlink_to("release0")
    watcher = new_watcher(models=link)
    watcher.run(10)

    link.unlink()
    watcher.run(10)
    assert watcher.snapshot.problem
    assert digest_of(watcher) == first

    link.symlink_to("release1")
    watcher.run(10)
    assert digest_of(watcher) == second

    (link / "a.joblib").unlink()
    watcher.run(2)
    assert not watcher.snapshot.names


def test_a_folder_at_rest_is_not_read_and_a_deleted_cache_is_rebuilt(models, new_watcher, tmp_path):
    put(models / "a/1/model.joblib")
    put(models / "a.toml", b"explain = false")
    watcher = new_watcher()
    watcher.run(15)
    assert watcher.run(100) == 0
    shutil.rmtree(tmp_path / "cache")
    watcher.run(20)
    assert list(tmp_path.glob("cache/*/entries/*/entry"))


def test_a_starting_server_sweeps_away_nothing_that_it_needs(models, new_registry, new_watcher, tmp_path):
    put(models / "a.joblib")
    new_registry().refresh()
    (entry,) = tmp_path.glob("cache/*/entries/*")
    os.utime(entry, (0, 0))
    made = (entry / "entry").stat().st_ctime_ns
    new_watcher().run(30)
    assert (entry / "entry").stat().st_ctime_ns == made


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="it reads Linux's list of mapped files")
def test_only_the_versions_that_are_asked_for_are_mapped(models, new_registry, tmp_path):
    def mapped():
        return {number for number, digest in digests.items() if digest[7:] in Path("/proc/self/maps").read_text()}

    digests = {
        number: put(models / f"a/{number}/model.joblib", model_bytes(70 + number, large=True)) for number in (1, 2)
    }
    registry = new_registry().refresh()
    gc.collect()
    assert mapped() == set()
    registry.resolve("a")
    assert mapped() == {2}
    put(models / "a.toml", b"default_version = 1")
    registry.refresh().resolve("a")
    gc.collect()
    assert mapped() == {1}


def test_the_watcher_process_refreshes_rebuilds_and_is_replaced(models, new_registry, tmp_path):
    first = put(models / "a.joblib")
    put(models / "a.toml", b"explain = false")
    registry = new_registry(start=True).refresh()
    shutil.rmtree(tmp_path / "cache")
    assert registry.resolve("a").digest == first

    os.kill(watcher_id(models), signal.SIGKILL)
    put(models / "a.toml", b"explain = ")
    second = put(models / "b.joblib", model_bytes(1))
    assert registry.refresh("b").resolve("b").digest == second
    assert not registry.resolve("a").settings.explain
