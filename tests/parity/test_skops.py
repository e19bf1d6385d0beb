"""Estimators saved with skops give scikit-learn's answers, and a hostile archive gets a refusal."""

import gzip
import json
import zipfile
from functools import partial

import numpy as np
import pytest
import skops.io
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import ModelFileError
from kernelglass.formats import limits, read_model
from tests.oracles import assert_same_answers, blobs, penguins


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.skops"


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, sparse.csr_array])
@pytest.mark.parametrize(
    "estimator",
    [
        SVC(class_weight={0: 2.0}, C=np.float64(2), random_state=np.random.RandomState(0)),
        KNeighborsRegressor(3, algorithm="brute"),
        make_pipeline(FunctionTransformer(np.log1p), SVC(kernel="poly")),
        GridSearchCV(SVC(), {"C": [1, 2]}, cv=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_estimators(path, estimator, container):
    rows, labels, queries = blobs()
    skops.io.dump(estimator.fit(container(rows), labels), path, compression=zipfile.ZIP_DEFLATED)
    assert_same_answers(kernelglass.load(path), estimator, queries)


def test_kernel_function_in_a_gzipped_file(path):
    rows, labels, queries = blobs()
    estimator = SVC(kernel=partial(chi2_kernel, gamma=0.3)).fit(rows, labels)
    path.write_bytes(gzip.compress(skops.io.dumps(estimator)))
    assert_same_answers(kernelglass.load(path), estimator, queries)


def test_table_with_gaps_and_categories(path):
    table, species = penguins()
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer((OneHotEncoder(), ["island", "sex"]), (numbers, slice(1, 5)))
    estimator = make_pipeline(columns, SVC()).fit(table, species)
    skops.io.dump(estimator, path)
    assert_same_answers(kernelglass.load(path), estimator, table[:30])


def rewrite(path, change, method=zipfile.ZIP_DEFLATED):
    """Saves an SVC, with `change` applied to the dict of its archive's members."""
    rows, labels, _ = blobs()
    skops.io.dump(SVC().fit(rows, labels), path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)


def replacing(old, new):
    return lambda members: {name: content.replace(old, new) for name, content in members.items()}


def with_schema(schema):
    return lambda members: {"schema.json": schema if isinstance(schema, str) else json.dumps(schema | {"protocol": 2})}


def nested(depth):
    return {"__loader__": "ListNode", "content": [nested(depth - 1)] if depth else []}


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (replacing(b"(3,), }" + b" " * 9, b"(2000000000,), }"), "does not match its shape"),
        (replacing(b"'<f8'", b"'|O8'"), "does not match its shape"),
        (replacing(b'"protocol": 2', b'"protocol": 3'), "newer skops"),
        (with_schema("[" * 100_000), "levels of nesting"),
        (with_schema(nested(limits.MAX_DEPTH)), "levels of nesting"),
        (with_schema("[" + "{}," * limits.MAX_OBJECTS + "{}]"), "limit of 5,000,000 objects"),
        (with_schema({"__loader__": "ObjectNode", "__module__": "subprocess", "__class__": "Popen"}), "run code"),
        (lambda members: {"model.pkl": b""}, "zip archive with no schema.json"),
    ],
)
def test_hostile_archives(path, change, complaint):
    rewrite(path, change)
    with pytest.raises(ModelFileError, match=complaint):
        read_model(path)


def test_zip_bombs(path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    rewrite(path, lambda members: members | {"0.npy": bytes(2**20)})
    with pytest.raises(ModelFileError, match="bytes once decompressed"):
        read_model(path)
    rewrite(path, dict, zipfile.ZIP_BZIP2)
    with pytest.raises(ModelFileError, match="other than deflate"):
        read_model(path)
