"""Damaged copies of good files are refused or answer in strict JSON. No error but our own may escape.

For a longer run, set MUTATIONS to the number of copies of each file.
"""

import io
import json
import os
import random
import re
import zipfile
from dataclasses import asdict
from pathlib import Path

import pytest

import kernelglass
from kernelglass.errors import KernelglassError
from tests.oracles import blobs, libsvm

pytestmark = pytest.mark.full

COUNT = int(os.environ.get("MUTATIONS", "40"))
RECORDED = Path(__file__).parents[1] / "data" / "sklearn" / "1.9.1"
NUMBERS = b"0 -1 1 2 3 0.5 -0.0 1e308 -1e308 1e-320 1e149 nan inf 2147483648 99999999999999999999".split()
JSON_VALUES = [None, True, -1, 2**70, "", "NaN", "1e999", "null", "-3", '"\\ud800"', [], {}]


def mutate_bytes(content, rng):
    content = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at, other, length = rng.randrange(len(content)), rng.randrange(len(content)), rng.randint(1, 8)
        match rng.randrange(6):
            case 0:
                del content[at : at + length]
            case 1:
                content[at : at + length] = content[other : other + length]
            case 2:
                content[at] = rng.choice([0, 1, 127, 128, 255])
            case _:
                content[at] ^= 1 << rng.randrange(8)
    return bytes(content)


def mutate_text(content, rng):
    if rng.random() < 0.3:
        return mutate_bytes(content, rng)
    numbers = list(re.finditer(rb"-?[0-9][0-9.e-]*", content))
    number = rng.choice(numbers[:20] if rng.random() < 0.5 else numbers)
    return content[: number.start()] + rng.choice(NUMBERS) + content[number.end() :]


def containers_in(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers_in(item)


def mutate_archive(content, rng):
    """Mostly inside the members: a change to the archive's own bytes seldom gets past a checksum."""
    if rng.random() < 0.2:
        return mutate_bytes(content, rng)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if rng.random() < 0.4:
        name = rng.choice(list(members))
        members[name] = mutate_bytes(members[name], rng)
    else:
        schema = json.loads(members["schema.json"])
        containers = list(containers_in(schema))
        target, donor = rng.choice(containers), json.loads(json.dumps(rng.choice(containers)))
        key = rng.choice(list(target)) if isinstance(target, dict) else rng.randrange(len(target))
        key = "content" if isinstance(target, dict) and "content" in target and rng.random() < 0.5 else key
        target[key] = rng.choice([donor, rng.choice(JSON_VALUES)])
        members["schema.json"] = json.dumps(schema)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return packed.getvalue()


def fuzz(model_file, damaged_file, mutate):
    content, refused = damaged_file.read_bytes(), 0
    instance = kernelglass.load(model_file).card["example"]
    for seed in range(COUNT):
        damaged_file.write_bytes(mutate(content, random.Random(seed)))
        try:
            model = kernelglass.load(model_file)
            json.dumps(model.card, allow_nan=False)
            for instances in ([model.card["example"]], [instance]):
                for answer in (model.predict, model.explain):
                    json.dumps(asdict(answer(instances)), allow_nan=False)
        except KernelglassError:
            refused += 1
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
    assert 0 < refused < COUNT


@pytest.mark.parametrize(
    "name",
    [
        *("ct_svc.p2.pkl", "ct_svc.p5.pkl", "ct_knn.joblib", "svc_sparse.joblib", "calibrated_svc.joblib"),
        *("svc_iris.skops", "ct_svc.skops", "knn_kdtree.skops"),
    ],
)
def test_scikit_learn_files(tmp_path, name):
    path = tmp_path / name
    path.write_bytes((RECORDED / name).read_bytes())
    fuzz(path, path, mutate_archive if name.endswith(".skops") else mutate_bytes)


@pytest.mark.parametrize("options", ["-s 0 -b 1", "-s 1 -t 0", "-s 2 -b 1", "-s 3 -t 1 -b 1", "-s 4 -t 3", "range"])
def test_libsvm_files(tmp_path, options):
    rows, labels, _ = blobs(rows=30, width=3)
    path = damaged = tmp_path / "small.libsvm"
    if options == "range":
        options, damaged = "-s 3", path.with_suffix(".range")
        damaged.write_text("y\n-1 1\n0 9\nx\n-1 1\n1 0 4\n2 0.5 6\n3 1 5\n")
    svmutil = libsvm("svmutil")
    svmutil.svm_save_model(str(path), svmutil.svm_train(labels.tolist(), rows.tolist(), f"-q {options}"))
    fuzz(path, damaged, mutate_text)
