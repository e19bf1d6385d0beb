"""The public data sets and fitted scikit-learn models that the benchmarks share.

The data comes from Debian packages, unpacked without installing them. Data and fits are kept in `benchmarks/.data`,
which can always be deleted.
"""

import gzip
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import rdata
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

DATA = Path(__file__).parent / ".data"

Table = tuple[np.ndarray, np.ndarray]  # features and labels
Split = tuple[Table, Table]  # training and held-out rows


def _debian_file(package: str, name: str) -> Path:
    folder = DATA / package
    if not folder.exists():
        if not shutil.which("apt-get"):
            raise RuntimeError(f"The benchmarks need apt-get, or the Debian package {package} unpacked in {folder}.")
        DATA.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            if subprocess.run(["apt-get", "download", package], cwd=scratch).returncode:
                raise RuntimeError(f"Could not download the package {package}. Run apt-get update and try again.")
            (archive,) = Path(scratch).glob("*.deb")
            subprocess.run(["dpkg", "-x", archive, "unpacked"], cwd=scratch, check=True)
            Path(scratch, "unpacked").rename(folder)
    return next(folder.rglob(name))


def _r_table(package: str, name: str, label: str) -> Table:
    frame = rdata.read_rda(_debian_file(package, f"{name}.rda"), default_encoding="ascii")[name]
    labels = frame.pop(label)
    return frame.to_numpy(dtype=float), labels.to_numpy(dtype=str)


def _split(table: Table, training_rows: int) -> Split:
    features, labels = table
    return (features[:training_rows], labels[:training_rows]), (features[training_rows:], labels[training_rows:])


def spambase() -> Split:
    features, labels = _r_table("r-cran-kernlab", "spam", "type")
    # The file lists all the spam first.
    order = np.random.default_rng(0).permutation(len(labels))
    return _split((features[order], labels[order]), 3_601)


def letter() -> Split:
    return _split(_r_table("r-cran-mlbench", "LetterRecognition", "lettr"), 16_000)


def shuttle() -> Split:
    return _split(_r_table("r-cran-mlbench", "Shuttle", "Class"), 43_500)


def satellite() -> Split:
    return _split(_r_table("r-cran-mlbench", "Satellite", "classes"), 4_435)


def musk() -> Split:
    """Few rows of many features, which give a few wide support vectors. The held-out rows are repeated."""
    features, labels = _r_table("r-cran-kernlab", "musk", "Class")
    order = np.random.default_rng(0).permutation(len(labels))
    order = np.concatenate([order[:350], np.resize(order[350:], 1_000)])
    return _split((features[order], labels[order]), 350)


def splice_junctions() -> Split:
    """StatLog's DNA, as strings of 60 letters. The package has three indicators a letter, and none is set for T."""
    indicators, labels = _r_table("r-cran-mlbench", "DNA", "Class")
    letters = np.array(list("TACG"))[indicators.astype(int).reshape(len(labels), -1, 3) @ [1, 2, 3]]
    return _split((np.array(["".join(row) for row in letters]), labels), 2_000)


def fashion() -> Split:
    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress(_debian_file("dataset-fashion-mnist", name).read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    def table(part: str) -> Table:
        images = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28 * 28)
        return images, read(f"{part}-labels-idx1-ubyte.gz", 8).astype(int)

    return table("train"), table("t10k")


def embeddings(count: int) -> Split:
    """Made-up unit vectors of 384 numbers around 1,000 topics, with as much noise as topic, in ten classes."""
    random = np.random.default_rng(0)
    topics = random.integers(1_000, size=count + 1_000)
    vectors = random.normal(size=(1_000, 384))[topics] + random.normal(size=(len(topics), 384))
    return _split((vectors / np.linalg.norm(vectors, axis=1, keepdims=True), topics % 10), count)


def clusters(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Made-up float32 rows of 128 numbers around 1,000 centres, and 500 more as queries."""
    random = np.random.default_rng(0)
    centres = random.standard_normal((1_000, 128), dtype=np.float32)
    rows = random.standard_normal((count + 500, 128), dtype=np.float32)
    rows += centres[random.integers(len(centres), size=len(rows))]
    return rows[:count], rows[count:]


def standardised(split: Split, training_rows: int | None = None) -> Split:
    """The first training rows and the held-out ones, both scaled by those training rows."""
    training, (held_out, answers) = split
    features, labels = (array[:training_rows] for array in training)
    scaler = StandardScaler().fit(features)
    return (scaler.transform(features), labels), (np.ascontiguousarray(scaler.transform(held_out)), answers)


def mixed_pipeline() -> tuple[Pipeline, pd.DataFrame]:
    """An SVC behind a ColumnTransformer of 12 numbers and 8 categories, and held-out rows. The data is made up."""
    random, count = np.random.default_rng(0), 2_100
    numbers = {f"number_{index}": random.normal(50, 10, count).round(2) for index in range(12)}
    categories = {f"category_{index}": random.choice(list("abcdefghij"[: 3 + index]), count) for index in range(8)}
    signal = numbers["number_0"] - numbers["number_1"] + 10 * (categories["category_0"] == "a")
    rows, labels = pd.DataFrame(numbers | categories), (signal + random.normal(0, 5, count) > 0).astype(int)
    scale = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    encode = make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore"))
    columns = ColumnTransformer([("numbers", scale, list(numbers)), ("categories", encode, list(categories))])
    return make_pipeline(columns, SVC(C=10)).fit(rows[:2_000], labels[:2_000]), rows[2_000:]


def kept(name: str, make: Callable[[], object]) -> Path:
    """A joblib file of what `make` returns, made once for each scikit-learn release."""
    path = DATA / f"scikit-learn-{sklearn.__version__}" / f"{name}.joblib"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        joblib.dump(make(), unfinished)
        unfinished.rename(path)
    return path


@dataclass(frozen=True)
class Workload:
    name: str
    data: Callable[[], Split]
    estimator: BaseEstimator
    batch_rows: int
    training_rows: int | None = None  # None is all of them

    @property
    def file_name(self) -> str:
        return re.sub(r"\W+", "-", self.name.lower())

    def split(self) -> Split:
        return standardised(self.data(), self.training_rows)

    def batch(self) -> np.ndarray:
        return joblib.load(kept(f"{self.file_name}-held-out", lambda: self.split()[1][0]))[: self.batch_rows]

    def model_file(self) -> Path:
        return kept(self.file_name, lambda: clone(self.estimator).fit(*self.split()[0]))


SVC_SPAMBASE = Workload("SVC Spambase", spambase, SVC(C=10), batch_rows=1_000)
