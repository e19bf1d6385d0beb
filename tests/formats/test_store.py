import json
import math
import mmap
from typing import Any, Literal

import numpy as np
import pytest
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kernelglass.core.parts import derived, later, part
from kernelglass.core.parts.store import SMALLEST_MAPPED_BYTES, read_parts, write_parts
from kernelglass.errors import ModelFileError


@part("test.store.sample")
class Sample:
    values: NDArray[np.float64]
    scale: float = 1.0
    mode: Literal["sum", "mean"] = "sum"
    names: tuple[str, ...] | None = None
    extra: Any = None

    @derived
    def doubled(self):
        return 2 * self.values


@part("test.store.inner")
class Inner:
    sizes: tuple[int, ...] = ()


@part("test.store.grown")
class Grown:
    scale: float = 1.0
    label: int | float | bool = later(1)
    gap: float = later(math.nan)
    weights: np.ndarray | None = later(None)
    inner: Inner = later(Inner((1, 2)))


def stored(root, folder, with_derived=False):
    return json.loads(json.dumps(write_parts(root, folder, with_derived=with_derived), allow_nan=False))


def round_trip(root, folder, with_derived=False, mapped=True):
    return read_parts(stored(root, folder, with_derived), folder, mapped=mapped)


def test_plain_values_keep_their_type(tmp_path):
    values = (None, True, 1, 1.0, 10**30, "nan", math.inf, -math.inf, math.nan, (), {"float": "nan", "part": (1,)})
    assert repr(round_trip(values, tmp_path)) == repr(values)
    assert repr(round_trip([np.int64(3), np.True_], tmp_path)) == "(3, True)"


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4", "u1", "?", "U3"])
def test_arrays_of_any_shape_and_layout_come_back_equal(tmp_path, dtype):
    random = np.random.default_rng(0)
    arrays = [np.array(random.integers(0, 3, random.integers(0, 5, rank)), dtype) for rank in [0, 1, 2, 3] * 5]
    arrays += [array.T for array in arrays] + [array[::2] for array in arrays if array.ndim]
    for back, array in zip(round_trip(arrays, tmp_path), arrays, strict=True):
        np.testing.assert_array_equal(back, array, strict=True)


def test_only_large_arrays_are_mapped_and_none_can_be_written(tmp_path):
    def is_mapped(array):
        while isinstance(array, np.ndarray):
            assert type(array) is np.ndarray
            assert not array.flags.writeable
            array = array.base
        return isinstance(getattr(array, "obj", array), mmap.mmap)

    arrays = np.ones(10), np.ones(SMALLEST_MAPPED_BYTES // 8)
    assert [is_mapped(array) for array in round_trip(arrays, tmp_path)] == [False, True]
    assert [is_mapped(array) for array in round_trip(arrays, tmp_path, mapped=False)] == [False, False]


def test_an_array_that_occurs_twice_is_stored_once(tmp_path):
    values = np.arange(3.0)
    back = round_trip(Sample(values, extra=values), tmp_path)
    assert back.values is back.extra
    assert [file.name for file in tmp_path.iterdir()] == ["000-values.npy"]


def test_derived_values_are_kept_on_request(tmp_path):
    sample = Sample(np.arange(3.0))
    assert round_trip(sample, tmp_path, with_derived=True).__dict__["doubled"].tolist() == [0, 2, 4]
    assert "doubled" not in round_trip(sample, tmp_path).__dict__


@pytest.mark.parametrize("dense", [[[0.0, 2.0], [0.0, 0.0], [3.0, 0.0]], [[0.0, 0.0]]])
def test_sparse_matrices_come_back_equal(tmp_path, dense):
    assert round_trip(csr_array(dense), tmp_path).toarray().tolist() == dense


@pytest.mark.parametrize(("piece", "content"), [("indices", [0, 7]), ("indices", [0.0, 1.0]), ("indptr", [0, 9, 0])])
def test_sparse_indices_that_leave_the_matrix_are_refused(tmp_path, piece, content):
    tree = stored(csr_array(np.eye(2)), tmp_path)
    np.save(next(tmp_path.glob(f"*-{piece}.npy")), content)
    with pytest.raises(ModelFileError, match="sparse"):
        read_parts(tree, tmp_path, mapped=False)


def test_object_arrays_are_not_written(tmp_path):
    with pytest.raises(TypeError, match="object at values"):
        stored(Sample(np.array([None])), tmp_path)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"colour": 1}, "unknown field 'colour'"),
        ({"scale": "1"}, "model.scale"),
        ({"scale": True}, "model.scale"),
        ({"mode": "max"}, "model.mode"),
        ({"names": ["a", 1]}, "model.names"),
        ({"values": [1.0]}, "model.values"),
        ({"values": {"array": "../000-values.npy"}}, "not the name"),
        ({"values": {"array": "absent.npy"}}, "cannot be read"),
        ({"extra": {"part": "absent", "fields": {}}}, "unknown kind"),
        ({"extra": {"part": "test.store.sample", "fields": {}}}, "'values' is missing"),
        ({"extra": {"part": "test.store.sample", "fields": {}, "derived": {"check": 1}}}, "unknown field 'check'"),
        ({"extra": {"float": "1"}}, "not a stored value"),
    ],
)
def test_a_wrong_tree_is_refused_with_the_place(tmp_path, fields, complaint):
    tree = stored(Sample(np.ones(2)), tmp_path)
    tree["fields"].update(fields)
    with pytest.raises(ModelFileError, match=complaint):
        read_parts(tree, tmp_path, mapped=False)


def test_an_array_file_cut_anywhere_or_holding_objects_is_refused(tmp_path):
    tree = stored(np.ones(4), tmp_path)
    file = tmp_path / tree["array"]
    whole = file.read_bytes()
    np.save(file, np.array([None]))
    for content in [file.read_bytes(), *(whole[:size] for size in range(len(whole)))]:
        file.write_bytes(content)
        with pytest.raises(ModelFileError, match="not a plain array"):
            read_parts(tree, tmp_path, mapped=True)


def test_a_later_field_that_was_not_stored_has_its_default(tmp_path):
    tree = {"part": "test.store.grown", "fields": {"scale": 1.0}}
    assert repr(read_parts(tree, tmp_path, mapped=True)) == repr(Grown())


@pytest.mark.parametrize(
    "given",
    [{"label": True}, {"label": 1.0}, {"gap": 0.0}, {"weights": np.ones(2)}, {"inner": Inner((1,))}],
    ids=str,
)
def test_a_later_field_is_stored_away_from_its_default(tmp_path, given):
    assert repr(round_trip(Grown(**given), tmp_path)) == repr(Grown(**given))
