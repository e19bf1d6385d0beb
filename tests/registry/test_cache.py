"""Compiling, and what happens when the cache or the compiling process comes to harm."""

import os
import shutil
import signal

import numpy as np
import pytest

from kernelglass.errors import ModelFailedError, NotReadyError
from kernelglass.registry.compiling import child, compiled, compiler
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.identity import ChangedError, stamp_of
from kernelglass.service import inference
from tests.registry.folders import errors, eventually, model_bytes, put


def endless(path):
    with path.open("wb") as file:
        file.truncate(2**38)  # all holes, but minutes to hash


def test_one_child_serves_a_cold_cache_and_a_warm_one_needs_none(models, new_registry, children, tmp_path):
    for seed in range(5):
        put(models / f"m{seed}.joblib", model_bytes(seed))
    put(models / "junk.joblib", b"junk")
    cold = new_registry().refresh().listing()
    assert new_registry().refresh().listing() == cold
    assert [model["versions"][0]["state"] for model in cold] == ["failed"] + ["ready"] * 5
    assert len(children) == 1
    assert {path.stat().st_mode & 0o777 for path in [tmp_path / "cache", *tmp_path.glob("cache/*")]} == {0o700}


def test_a_rewrite_that_keeps_size_and_time_is_noticed(models):
    file = models / "a.joblib"
    put(file, b"first")
    before, status = stamp_of(file), file.stat()

    def rewritten():
        put(file, b"other")
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
        return file.stat().st_ctime_ns != status.st_ctime_ns

    eventually(rewritten)
    assert stamp_of(file) != before


def test_a_file_that_changes_while_it_is_compiled_is_not_cached(models, tmp_path, monkeypatch):
    file, read_model = models / "a.joblib", child.read_model
    put(file)
    monkeypatch.setattr(child, "read_model", lambda path: put(file, model_bytes(1)) and read_model(path))
    with pytest.raises(ChangedError):
        child.compile_source(file, stamp_of(file), Cache(tmp_path / "cache"))
    assert not list(tmp_path.glob("cache/entries/*"))


@pytest.mark.parametrize("pattern", ["entries/*/*.npy", "entries/*/entry", "outcomes/*"])
def test_a_damaged_cache_is_rebuilt(models, new_registry, tmp_path, pattern):
    put(models / "a.joblib")
    new_registry().refresh()
    sound = {file: file.read_bytes() for file in tmp_path.glob(f"cache/*/{pattern}")}
    assert sound
    for file, content in sound.items():
        file.write_bytes(content[:-3] + bytes([content[-3] ^ 1]) + content[-2:])
    assert new_registry().refresh().ready
    assert {file: file.read_bytes() for file in sound} == sound


def test_a_mapped_array_that_is_written_to_is_never_used(models, new_registry, tmp_path):
    put(models / "a.joblib", model_bytes(large=True))
    registry = new_registry()
    registry.refresh()
    largest = max(tmp_path.glob("cache/*/entries/*/*.npy"), key=lambda file: file.stat().st_size)
    sound, under_way = np.load(largest), registry.resolve("a", None)
    instance = inference.card(under_way)["example"]
    with largest.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    with pytest.raises(NotReadyError):
        inference.predict(under_way, instance, None)
    largest.write_bytes(b"")
    assert inference.predict(registry.resolve("a"), instance, None)["predictions"]
    np.testing.assert_array_equal(np.load(largest), sound)


def test_a_large_file_is_read_through_once_at_a_start(models, new_registry, tmp_path, monkeypatch):
    put(models / "a.joblib", model_bytes(large=True))
    new_registry().refresh()
    largest = max(tmp_path.glob("cache/*/entries/*/*.npy"), key=lambda file: file.stat().st_size)
    read, checksum = [], compiled._checksum
    monkeypatch.setattr(compiled, "_checksum", lambda file: read.append(file) or checksum(file))
    new_registry().refresh().resolve("a")
    assert read.count(largest) == 1


def test_damage_between_the_check_and_the_first_request_is_noticed(models, new_registry, tmp_path):
    put(models / "a.joblib", model_bytes(large=True))
    registry = new_registry().refresh()
    largest = max(tmp_path.glob("cache/*/entries/*/*.npy"), key=lambda file: file.stat().st_size)
    sound, status = largest.read_bytes(), largest.stat()
    with largest.open("r+b") as file:
        file.seek(4096)
        file.write(bytes(4096))
    os.utime(largest, ns=(status.st_atime_ns, status.st_mtime_ns))
    registry.resolve("a")
    assert largest.read_bytes() == sound


def test_deleting_the_cache_interrupts_nothing(models, new_registry, tmp_path):
    first = put(models / "a.joblib", model_bytes(large=True))
    registry = new_registry()
    registry.refresh()
    for _ in "before it was first asked for", "after":
        shutil.rmtree(tmp_path / "cache")
        registry.resolve("a", None).model.warm_up()
    second = put(models / "b.joblib")
    assert [registry.refresh().resolve(name, None).digest for name in "ab"] == [first, second]


def test_an_unusable_cache_is_reported_and_tried_again(models, new_watcher, tmp_path):
    put(models / "a.joblib")
    put(tmp_path / "cache", b"a file in the way")
    watcher = new_watcher()
    assert "KERNELGLASS_CACHE_DIR" in watcher.until(lambda: errors(watcher))
    assert str(tmp_path) not in errors(watcher)
    (tmp_path / "cache").unlink()
    watcher.until(lambda: watcher.snapshot.ready)


@pytest.mark.full
def test_a_killed_child_is_reported_and_tried_again(models, new_watcher, children):
    endless(models / "a.joblib")
    watcher = new_watcher()
    watcher.until(lambda: children)[0].send_signal(signal.SIGKILL)
    watcher.until(lambda: "killed by signal 9" in errors(watcher))
    watcher.until(lambda: len(children) == 2)


@pytest.mark.full
def test_slow_files_hold_up_no_quick_one(models, new_watcher, children, monkeypatch):
    monkeypatch.setattr(compiler, "_HOLD_UP_SECONDS", 0.1)
    monkeypatch.setattr(compiler, "_SECOND_CHILD_SECONDS", 0.1)
    endless(models / "a.joblib")
    endless(models / "b.joblib")
    put(models / "c.joblib")
    watcher = new_watcher()
    watcher.until(lambda: watcher.snapshot.choose("c"))
    assert [model.default.state for model in watcher.snapshot.models.values()] == ["loading", "loading", "ready"]
    assert sum(each.poll() is None for each in children) <= 2


@pytest.mark.full
def test_a_file_past_the_memory_limit_loads_once_that_is_raised(models, new_registry, children):
    put(models / "a.joblib", model_bytes(large=True))
    with pytest.raises(ModelFailedError, match=r"(?i)memory"):
        new_registry(compile_memory_bytes=2**20).refresh().resolve("a", None)
    assert new_registry().refresh().ready


@pytest.mark.full
def test_a_file_past_the_time_limit_holds_up_no_other(models, new_registry, children):
    endless(models / "a.joblib")
    put(models / "b.joblib")
    registry = new_registry(compile_seconds=1)
    assert registry.refresh().resolve("b", None).version == 1
    assert "KERNELGLASS_COMPILE_SECONDS" in errors(registry)


def test_registries_that_share_a_cache_sweep_only_their_own(models, new_registry, children, tmp_path):
    put(models / "a.joblib")
    new_registry().refresh()
    put(tmp_path / "cache/unrelated/file", b"kept")
    (tmp_path / "empty").mkdir()
    new_registry(models=tmp_path / "empty").refresh()
    assert new_registry().refresh().ready
    assert len(children) == 1

    (models / "a.joblib").unlink()
    new_registry().refresh()
    (entry,) = tmp_path.glob("cache/*/entries/*")  # a running server may still use it
    os.utime(entry, (0, 0))
    new_registry().refresh()
    assert not entry.exists()
    assert (tmp_path / "cache/unrelated/file").exists()


def test_a_read_only_installation_keeps_machine_code_where_no_sweep_takes_it(tmp_path, monkeypatch):
    cache = Cache.for_registry(tmp_path, tmp_path / "cache")
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    cache.keep_machine_code()
    kept = tmp_path / os.environ["NUMBA_CACHE_DIR"] / "loops"
    put(kept, b"code")
    cache.sweep(set(), set())
    assert kept.is_relative_to(cache.folder)
    assert kept.exists()
