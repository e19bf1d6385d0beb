"""Format 1 stays readable for good, and a damaged or crafted artifact is refused or works."""

import hashlib
import json
import os
import random
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import kernelglass
from kernelglass.errors import InvalidInputError, ModelFileError
from kernelglass.formats.native import MANIFEST, manifest_checksum, native_files, read_native
from kernelglass.registry import ModelSettings, Served
from kernelglass.service import inference

KEPT = Path(__file__).parents[1] / "data" / "native"
ODD_VALUES = [None, True, -1, 0, 1, 7, 10**12, 0.5, 1e308, "", "text", "category", [], [0], {}, {"float": "nan"}]


def recorded(kind):
    return json.loads((KEPT / f"{kind}.json").read_text())


def manifest_of(folder):
    return json.loads((folder / MANIFEST).read_text())


def seal(folder, manifest):
    """Writes a changed manifest with fitting checksums, as someone who crafts one would."""
    for name in manifest["checksums"]:
        if (folder / name).is_file():
            manifest["checksums"][name] = "sha256:" + hashlib.sha256((folder / name).read_bytes()).hexdigest()
    manifest["checksums"][MANIFEST] = manifest_checksum(manifest)
    (folder / MANIFEST).write_text(json.dumps(manifest))


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(KEPT / "svm", tmp_path / "svm")


@pytest.mark.parametrize("kind", ["svm", "knn"])
def test_format_1_gives_its_recorded_answers(kind):
    answers, model = recorded(kind), kernelglass.load(KEPT / kind)
    assert manifest_of(KEPT / kind)["format"] == 1
    result = model.predict(answers["instances"])
    assert result.predictions == answers["predictions"]
    np.testing.assert_allclose(result.scores or result.probabilities, answers["numbers"], atol=1e-9)
    for explanation in model.explain(answers["instances"]).explanations:
        for example in explanation.neighbors or explanation.decisions[0].terms:
            assert example.features == answers["training"][example.id]


def test_a_newer_format_is_refused(folder):
    (folder / MANIFEST).write_text('{"format": 2}')
    with pytest.raises(ModelFileError, match=r"format 2.*Upgrade kernelglass"):
        read_native(folder)


def test_any_file_missing_cut_or_changed_is_refused_by_name(folder):
    for path in native_files(folder):
        whole = path.read_bytes()
        changed = whole.replace(b"Adelie", b"Adelia") if path.name == MANIFEST else whole[:-1] + bytes([whole[-1] ^ 1])
        for content in (changed, whole[: len(whole) // 2], b"", None):
            path.unlink() if content is None else path.write_bytes(content)
            assert folder / MANIFEST in native_files(folder)
            with pytest.raises(ModelFileError, match=path.name):
                read_native(folder)
        path.write_bytes(whole)


def test_other_line_endings_do_no_harm(folder):
    (folder / MANIFEST).write_bytes((folder / MANIFEST).read_bytes().replace(b"\n", b"\r\n"))
    assert read_native(folder).kind == "svm"


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (lambda m: m["checksums"].update({"../other.npy": ""}), "not the name of an array file"),
        (lambda m: m["checksums"].pop(min(m["checksums"])), "has no checksum"),
        (lambda m: m["model"]["members"][0]["fields"]["estimator"].update(derived={"normals": None}), "damaged"),
        (lambda m: m["provenance"].update(note=float("nan")), "strict JSON"),
        (lambda m: m["provenance"].update(note=json.loads("[" * 200 + "]" * 200)), "nesting"),
        (lambda m: m["model"].update(preprocessing={"part": "chain", "fields": {}}), "fit"),
        (lambda m: m.update(kind="knn"), "another kind"),
    ],
)
def test_crafted_manifests_are_refused(folder, change, complaint):
    change(manifest := manifest_of(folder))
    seal(folder, manifest)
    with pytest.raises(ModelFileError, match=complaint):
        read_native(folder)


def test_a_huge_declared_shape_and_a_pipe_are_refused(folder):
    path = native_files(folder)[1]
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)})
    seal(folder, manifest_of(folder))
    with pytest.raises(ModelFileError, match="cut short"):
        read_native(folder)
    path.unlink()
    os.mkfifo(path)
    with pytest.raises(ModelFileError, match="not a regular file"):
        read_native(folder)


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if key != "checksums":
            yield node, key
            if isinstance(child, dict | list):
                yield from places(child)


def mutate(folder, manifest, chance):
    if chance.random() < 0.4:
        path = chance.choice(native_files(folder)[1:])
        array = np.load(path)
        spiked = array.astype(np.int64 if array.dtype.kind in "iu" else float)
        if array.size:
            spiked.flat[chance.randrange(array.size)] = chance.choice([-2, 0, 99, 10**9])
        options = [spiked, spiked, array[:-1], array[:1], array[None], array.astype(float), array.astype("S4")]
        np.save(path, chance.choice(options))
        return path.name
    everywhere = list(places(manifest))
    (node, key), (other, other_key) = chance.choice(everywhere), chance.choice(everywhere)
    if chance.random() < 0.2:
        del node[key]
        return f"no {key}"
    node[key] = json.loads(json.dumps(chance.choice([chance.choice(ODD_VALUES), other[other_key]])))
    return f"{key} = {node[key]}"


@pytest.mark.parametrize("kind", ["svm", "knn"])
@pytest.mark.full
def test_a_mutated_artifact_is_refused_or_answers(kind, tmp_path):
    chance, instances, loaded = random.Random(0), recorded(kind)["instances"], 0
    for _ in range(rounds := int(os.environ.get("FUZZ_ROUNDS", "150"))):
        folder = shutil.copytree(KEPT / kind, tmp_path / kind, dirs_exist_ok=True)
        print(mutate(folder, manifest := manifest_of(folder), chance))
        seal(folder, manifest)
        try:
            served = Served("m", 1, "", read_native(folder), ModelSettings())
        except ModelFileError:
            continue
        loaded += 1
        json.dumps(inference.card(served), allow_nan=False)
        with suppress(InvalidInputError):
            json.dumps(inference.predict(served, instances, None), allow_nan=False)
            options = inference.ExplainOptions(include=("features", "vectors"), top="all")
            json.dumps(inference.explain(served, instances, options), allow_nan=False)
    assert 0 < loaded < rounds
