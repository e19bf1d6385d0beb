"""A running registry while its folder changes."""

import pytest

from kernelglass.errors import NotReadyError
from kernelglass.registry.compiling.cache import Cache
from tests.registry.folders import errors, eventually, model_bytes, put


def digest_of(registry):
    return registry.snapshot.resolve("a", None).digest


def test_rollouts_reach_every_worker_without_a_gap(models, new_registry, tmp_path, caplog):
    digests = [put(models / "a/1/model.joblib")]
    workers = [new_registry(start=True) for _ in range(2)]
    eventually(lambda: all(worker.snapshot.ready for worker in workers))

    def roll(condition):
        def check():
            try:
                assert {digest_of(worker) for worker in workers} <= set(digests[-2:])
            except NotReadyError as error:
                pytest.fail(f"a request failed: {error}")
            return all(condition(worker) for worker in workers)

        eventually(check)

    put(models / "a/1/model.joblib", model_bytes(1)[:300])
    roll(errors)
    eventually(lambda: "keeps serving" in caplog.text)  # it is logged just after the state shows it

    workers.append(new_registry(start=True))  # as when a killed worker is replaced
    assert eventually(lambda: digest_of(workers[-1])) == digests[0]

    digests.append(put(models / "a/1/model.joblib", model_bytes(1)))
    roll(lambda worker: digest_of(worker) == digests[-1] and not errors(worker))

    (models / "a/1").rename(models / "a/.old")
    digests.append(put(models / "a/2/model.joblib", model_bytes(2)))
    newest = {"version": 2, "state": "ready", "digest": digests[-1]}
    roll(lambda worker: worker.snapshot.listing()[0]["versions"] == [newest])

    kept = [digests[-1].removeprefix("sha256:")]
    eventually(lambda: [entry.name for entry in tmp_path.glob("cache/*/entries/*")] == kept)


def test_a_starting_model_does_not_answer_with_an_older_version(models, new_registry, tmp_path):
    put(models / "a/1/model.joblib")
    put(models / "b.joblib")
    new_registry().refresh()
    newest = put(models / "a/2/model.joblib", model_bytes(1))
    with Cache.for_registry(models, tmp_path / "cache").locked():
        registry = new_registry(start=True)
        eventually(lambda: registry.snapshot.resolve("a", 1) and registry.snapshot.resolve("b", 1))
        assert not registry.snapshot.ready
        with pytest.raises(NotReadyError, match=r"Version 2 .* is loading"):
            digest_of(registry)
    assert eventually(lambda: digest_of(registry)) == newest


def test_a_vanishing_folder_a_link_swap_and_a_removal(tmp_path, new_registry):
    first, second = (put(tmp_path / f"release{seed}/a.joblib", model_bytes(seed)) for seed in (0, 1))
    link = tmp_path / "current"
    link.symlink_to("release0")
    registry = new_registry(models=link, start=True)
    eventually(lambda: registry.snapshot.ready)

    link.unlink()
    eventually(lambda: registry.snapshot.problem)
    assert digest_of(registry) == first

    link.symlink_to("release1")
    eventually(lambda: digest_of(registry) == second)

    (link / "a.joblib").unlink()
    eventually(lambda: not registry.snapshot.names)
