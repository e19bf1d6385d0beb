"""What pickle and joblib write, the inert reader gives back."""

import collections
import datetime
import decimal
import functools
import io
import json
import logging
import pathlib
import pickle
import re

import cloudpickle
import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score, make_scorer
from sklearn.neighbors import KDTree
from sklearn.utils import Bunch

from kernelglass.formats.compression import open_decompressed
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.records import Name, Record

DATA = pathlib.Path(__file__).parents[1] / "data" / "sklearn"
FILES = sorted(path for path in DATA.glob("1.*/*") if path.suffix in (".joblib", ".pkl"))
GRID = np.arange(24).reshape(2, 3, 4)


@pytest.fixture(params=[(w, p) for w in (pickle, joblib) for p in range(6)], ids=lambda p: f"{p[0].__name__}{p[1]}")
def round_trip(request):
    writer, protocol = request.param

    def write_and_read(value):
        stream = io.BytesIO()
        writer.dump(value, stream, protocol=protocol)
        return read_pickle(io.BytesIO(stream.getvalue()))

    return write_and_read


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_files_of_several_releases_are_read(path):
    with open_decompressed(path) as stream:
        model = read_pickle(stream)
    recorded = json.loads(path.with_name(path.name.split(".")[0] + ".json").read_text(encoding="utf-8"))
    assert model.name.startswith("sklearn.")
    assert model.state["_sklearn_version"] == path.parent.name
    first = model.state["steps"][0][1] if "steps" in model.state else model
    if recorded["columns"]:
        assert first.state["feature_names_in_"].tolist() == recorded["columns"]
    elif "n_features_in_" in first.state:
        assert first.state["n_features_in_"] == len(recorded["rows"][0])


def test_plain_values(round_trip):
    values = [None, True, False, 0, 255, 256, -1, 2**31, -(2**70), 0.1, float("inf"), "", "Köln\n\\ 🐧", "x" * 300]
    values += [b"", b"\0\xff" * 200, (), (1,), (1, 2, 3, 4), [[]], {"a": {(1, 2): None}}, {3}, slice(1, None), range(4)]
    assert repr(round_trip(values)) == repr(values)


def test_kinds_of_dict_become_dicts(round_trip):
    read = round_trip([collections.OrderedDict(a=1), collections.defaultdict(int, a=1), Bunch(a=1)])
    assert [(type(each), each) for each in read] == [(dict, {"a": 1})] * 3


def test_arrays(round_trip):
    arrays = [
        GRID.astype(code)
        for code in ["?", "i1", "u2", ">i4", "i8", "f2", "f4", ">f8", "g", "c16", "U3", ">U2", "S2", "O"]
    ]
    arrays += [np.asfortranarray(GRID), np.asfortranarray(GRID.astype(object)), GRID[:, ::2], GRID.transpose(1, 0, 2)]
    arrays += [np.array(2.5), np.empty((0, 3)), np.empty(0, object), np.array(["a", None, (1, 2)], object)]
    arrays += [np.frombuffer(b"read-only", "u1"), np.arange(300_000.0)]
    for read, written in zip(round_trip(arrays), arrays, strict=True):
        np.testing.assert_array_equal(read, written.astype(written.dtype.newbyteorder("=")), strict=True)
        assert read.flags.aligned


def test_variable_width_strings_become_objects(round_trip):
    assert round_trip(np.array(["a", "bcd"], np.dtypes.StringDType())).tolist() == ["a", "bcd"]


def test_numpy_scalars_become_python_scalars(round_trip):
    scalars = [np.int64(-3), np.uint8(200), np.float32(0.5), np.True_, np.str_("é"), np.str_(""), {np.int32(1): 2}]
    assert repr(round_trip(scalars)) == repr([-3, 200, 0.5, True, "é", "", {1: 2}])
    assert round_trip(np.dtype("f4")) == np.dtype("f4")


@pytest.mark.parametrize("kind", [f"{f}_{k}" for f in ("csr", "csc", "coo") for k in ("matrix", "array")])
def test_sparse_matrices_become_csr_arrays(round_trip, kind):
    dense = np.array([[0, 1.5, 0, 2], [0, 0, 0, 0], [3, 0, 0, 4]])
    read = round_trip(getattr(sparse, kind)(dense))
    assert type(read) is sparse.csr_array
    np.testing.assert_array_equal(read.toarray(), dense)


def test_pandas_labels_become_arrays(round_trip):
    labels = [pd.Index(["a", "b"]), pd.Index([1.5]), pd.RangeIndex(1, 6, 2), pd.Series(["x", "y"]), pd.Series([4, 5])]
    assert [array.tolist() for array in round_trip(labels)] == [each.tolist() for each in labels]


def test_names_and_partial_functions(round_trip):
    function, dtype, partial = round_trip([f1_score, np.float64, functools.partial(float, 1, base=2)])
    assert (function, dtype) == (Name("sklearn.metrics._classification.f1_score"), Name("numpy.float64"))
    assert (partial.name, partial.state[:3]) == ("functools.partial", (Name("builtins.float"), (1,), {"base": 2}))


def test_what_inference_never_needs_stays_inert(round_trip):
    extras = [KDTree(GRID[0]), np.ma.masked_array([1, 2], [0, 1]), np.random.RandomState(0), make_scorer(f1_score)]
    extras += [np.zeros(2, "i4,f8"), np.zeros(2, "i4,O"), np.array(["2020-01-01"], "M8[D]"), np.datetime64("2020")]
    extras += [pd.DataFrame({"a": [1], "b": pd.Categorical(["x"]), "c": pd.to_datetime(["2020"], utc=True)})]
    extras += [datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC), decimal.Decimal(1), re.compile("a"), 1j]
    extras += [pathlib.Path("cache"), logging.getLogger("x"), collections.deque([1]), np.random.default_rng(0)]
    extras += [joblib.Memory(None), sparse.lil_array((2, 2)), collections.Counter("aa")]
    *inert, keyed, after = round_trip([*extras, {frozenset({1}): 2}, GRID])
    assert [type(each) for each in inert] == [Record] * len(extras)
    assert list(keyed.values()) == [2]
    np.testing.assert_array_equal(after, GRID)


def test_functions_and_classes_saved_by_value_stay_inert():
    class Local:
        def method(self):
            return Local

    function, instance = read_pickle(io.BytesIO(cloudpickle.dumps([lambda x: np.log(x), Local()])))
    assert function.name.startswith("cloudpickle.")
    assert instance.name == "<saved by value>.Local"


def test_shared_values_stay_shared_and_cycles_are_cut(round_trip):
    shared, loop = [1], []
    loop.append(loop)
    first, second, (inner,) = round_trip([shared, shared, loop])
    assert first is second
    assert isinstance(inner, Name)


@pytest.mark.parametrize("method", ["zlib", "gzip", "bz2", "xz", "lzma"])
def test_compression_is_told_by_content(tmp_path, method):
    array = np.arange(200_000) % 7
    joblib.dump(array, tmp_path / "model.bin", compress=(method, 1))
    with open_decompressed(tmp_path / "model.bin") as stream:
        assert stream.peek(1)[:1] == pickle.PROTO
        np.testing.assert_array_equal(read_pickle(stream), array)
