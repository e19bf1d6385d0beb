"""Files that would run code, are damaged or ask too much end in a ModelFileError and nothing else."""

import gzip
import importlib
import io
import os
import pathlib
import pickle
import random
import subprocess
import sys
import tracemalloc

import joblib
import numpy as np
import pytest
from scipy import sparse

from kernelglass.errors import ModelFileError
from kernelglass.formats import limits
from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.pickle import read_pickle

DATA = pathlib.Path(__file__).parents[1] / "data" / "sklearn"


class Call:
    """Unpickles as `function(*args)`."""

    def __init__(self, function, *args, state=None):
        self.recipe = function, args, state

    def __reduce__(self):
        return self.recipe


def read(data):
    return read_pickle(io.BytesIO(data))


def read_file(path, data):
    path.write_bytes(data)
    with open_decompressed(path) as stream:
        return read_pickle(stream)


def dumped(value, writer=joblib, **options):
    stream = io.BytesIO()
    writer.dump(value, stream, **options)
    return stream.getvalue()


def forged_array(shape, dtype, data):
    function, args, _ = np.empty(0).__reduce__()
    return Call(function, *args, state=(1, shape, np.dtype(dtype), False, data))


MARKER_MAKERS = {
    "system": lambda marker: Call(os.system, f'echo > "{marker}"'),
    "subprocess": lambda marker: Call(subprocess.call, [sys.executable, "-c", f"open({str(marker)!r}, 'w')"]),
    "eval": lambda marker: Call(eval, f"open({str(marker)!r}, 'w').close()"),
    "exec": lambda marker: Call(exec, f"open({str(marker)!r}, 'w').close()"),
    "mkdir": lambda marker: Call(os.mkdir, str(marker)),
    "touch": lambda marker: Call(pathlib.Path.touch, marker),
    "write_text": lambda marker: Call(marker.write_text, ""),
    "savetxt": lambda marker: Call(np.savetxt, str(marker), [1]),
}
PLACES = {
    "top": lambda call: call,
    "attribute": lambda call: Call(pathlib.PurePath, state={"unused": call}),
    "object array": lambda call: {"classes_": np.array(["a", call], dtype=object)},
}


@pytest.mark.parametrize("maker", MARKER_MAKERS)
@pytest.mark.parametrize("place", PLACES)
def test_code_is_refused_by_name_and_never_runs(tmp_path, maker, place):
    marker = tmp_path / "marker"
    call = MARKER_MAKERS[maker](marker)
    for writer in (pickle, joblib):
        for protocol in (0, 2, 5):
            with pytest.raises(ModelFileError, match=f"would run code.*{maker}"):
                read(dumped(PLACES[place](call), writer, protocol=protocol))
    assert not marker.exists()
    pickle.loads(pickle.dumps(call))
    assert marker.exists()


@pytest.mark.parametrize(
    "data",
    [
        pickle.dumps(Call(importlib.import_module, "json")),
        pickle.dumps(Call(__import__, "json")),
        b"(ios\ngetcwd\n.",
        b"(cos\ngetcwd\no.",
        b"cos\ngetcwd\n)R0N.",
        b"\x80\x04csklearn.base\nos.getcwd\n)R.",
        b"cfunctools\npartial\n(cos\ngetcwd\ntR)R.",
    ],
)
def test_other_spellings_of_a_call_are_refused(data):
    with pytest.raises(ModelFileError, match="would run code"):
        read(data)


def test_unknown_modules_are_not_imported(tmp_path, monkeypatch):
    (tmp_path / "private_steps.py").write_text("class Step: pass")
    monkeypatch.syspath_prepend(tmp_path)
    assert read(b"cprivate_steps\nStep\n)R.").name == "private_steps.Step"
    assert "private_steps" not in sys.modules


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "Git LFS"),
        (b"\n<!DOCTYPE html><html></html>", "HTML"),
        (b"colour,size\nred,1\n", "CSV"),
        (b'{"kernel": "rbf"}', "JSON"),
        (b"\x28\xb5\x2f\xfd and more", "Zstandard"),
        (b"\x01\x02\x03", "not a pickle"),
        (b"\x80\x06N.", "protocol 6"),
    ],
)
def test_other_files_are_named_for_what_they_are(tmp_path, data, cause):
    with pytest.raises(ModelFileError, match=cause):
        read_file(tmp_path / "model", data)


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "xz", "lzma", "lz4"])
def test_a_file_cut_anywhere_is_reported_as_cut_short(tmp_path, compress):
    data = dumped([np.arange(9.0), np.array(["a"], object)], compress=compress)
    for length in [*range(6, len(data), 7), len(data) - 1]:
        with pytest.raises(ModelFileError, match="cut short"):
            read_file(tmp_path / "model", data[:length])


def test_the_checksum_is_verified_even_far_past_the_pickle(tmp_path):
    data = bytearray(gzip.compress(pickle.dumps(1) + bytes(3_000_000)))
    data[-6] ^= 1
    with pytest.raises(ModelFileError, match="gzip data is damaged"):
        read_file(tmp_path / "model", data)


def test_concatenated_streams_are_one_file(tmp_path):
    data = pickle.dumps("two halves")
    assert read_file(tmp_path / "model", gzip.compress(data[:9]) + gzip.compress(data[9:])) == "two halves"


def doubled(levels):
    value = ()
    for _ in range(levels):
        value = (value, value)
    return value


HUGE = (2**33).to_bytes(8, "little")
EXCESSIVE = {
    "declared bytes": (b"\x80\x05\x96" + HUGE + b".", "cut short"),
    "declared text": (b"\x80\x05\x8d" + HUGE + b".", "cut short"),
    "declared joblib shape": (dumped(np.zeros(77)).replace(b"KM\x85", b"J\0\0\0\x40\x85"), "cut short"),
    "declared shape": (pickle.dumps(forged_array((2**30,), "f8", b"")), "does not match"),
    "declared objects": (pickle.dumps(forged_array((2**30,), "O", [])), "does not match"),
    "bytes as objects": (pickle.dumps(forged_array((1,), "O", b"A" * 8)), "damaged"),
    "not Unicode": (pickle.dumps(forged_array((1,), "U1", b"\xff" * 4)), "text"),
    "empty rows": (pickle.dumps(np.empty((2**30, 0))), "empty rows"),
    "memo index": (b"\x80\x02Nr\xff\xff\xff\xff.", "out of range"),
    "integer": (pickle.dumps(2**10_000), "integer"),
    "deep key": (b"\x80\x02})" + b"\x85" * 100_000 + b"Ns.", "nesting"),
    "deep by sharing": (b"\x80\x02()" + b"2\x85" * 1000 + b"l.", "nesting"),
    "doubling": (pickle.dumps(doubled(60)), "values"),
    "doubling key": (b"\x80\x02})" + b"2\x86" * 60 + b"Ns.", "values"),
    "equal hashes": (pickle.dumps({n * sys.hash_info.modulus for n in range(300)}), "same hash"),
}


@pytest.mark.parametrize("case", EXCESSIVE)
def test_small_files_that_ask_for_much_get_little_memory(case):
    data, cause = EXCESSIVE[case]
    tracemalloc.start()
    try:
        with pytest.raises(ModelFileError, match=cause):
            read(data)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("compress", [0, 3, "lz4"])
@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_VALUES", "MAX_OBJECTS"])
def test_limits_on_size(tmp_path, monkeypatch, limit, compress):
    monkeypatch.setattr(limits, limit, 500)
    with pytest.raises(ModelFileError, match="limit of 500"):
        read_file(tmp_path / "model", dumped([{} for _ in range(600)], compress=compress))


@pytest.mark.parametrize(
    ("part", "wrong"),
    [("indices", [0, 2]), ("indices", [-1, 0]), ("indptr", [0, 2, 1]), ("indptr", [0, 1, 3]), ("indptr", [0, 2])],
)
@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_sparse_indices_are_checked(kind, part, wrong):
    matrix = kind(np.eye(2))
    setattr(matrix, part, np.array(wrong))
    with pytest.raises(ModelFileError, match="sparse matrix"):
        read(pickle.dumps(matrix))


@pytest.mark.parametrize("name", ["1.0.2/ct_svc.p2.pkl", "1.5.2/svc_sparse.joblib", "1.9.1/ct_knn.joblib"])
def test_mutated_files_are_read_or_refused(name):
    original, generator = (DATA / name).read_bytes(), random.Random(0)
    refused = 0
    for _ in range(200):
        data = bytearray(original)
        for _ in range(generator.randint(1, 3)):
            place = generator.randrange(min(len(data), 5000))
            data[place : place + generator.choice([0, 1, 1, 1, 4])] = generator.randbytes(1)
        try:
            read(data)
        except ModelFileError:
            refused += 1
    assert 0 < refused < 200
