"""The public data sets and fitted scikit-learn models that the benchmarks share.

The data comes from Debian packages, unpacked without installing them. Data and fits are kept in `benchmarks/.data`,
which can always be deleted. `python -m benchmarks.workloads` prepares them all.
"""

import gzip
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import joblib
import numpy as np
import rdata
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

DATA = Path(__file__).parent / ".data"

Table = tuple[np.ndarray, np.ndarray]  # features and labels
Split = tuple[Table, Table]  # training and held-out rows


def _debian_file(package: str, name: str) -> Path:
    folder = DATA / package
    if not folder.exists():
        if not shutil.which("apt-get"):
            raise SystemExit(f"The benchmarks need apt-get, or the Debian package {package} unpacked in {folder}.")
        DATA.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as scratch:
            if subprocess.run(["apt-get", "download", package], cwd=scratch).returncode:
                raise SystemExit(f"Could not download the Debian package {package}. Run apt-get update and try again.")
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


def fashion() -> Split:
    def read(name: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress(_debian_file("dataset-fashion-mnist", name).read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    def table(part: str) -> Table:
        images = read(f"{part}-images-idx3-ubyte.gz", 16).reshape(-1, 28 * 28)
        return images, read(f"{part}-labels-idx1-ubyte.gz", 8).astype(int)

    return table("train"), table("t10k")


@dataclass(frozen=True)
class Workload:
    name: str
    data: Callable[[], Split]
    estimator: BaseEstimator
    batch_rows: int
    training_rows: int | None = None  # None is all of them

    def standardised(self) -> Split:
        """Training and held-out rows, both scaled by the training rows."""
        training, (held_out, answers) = self.data()
        features, labels = (array[: self.training_rows] for array in training)
        scaler = StandardScaler().fit(features)
        return (scaler.transform(features), labels), (scaler.transform(held_out), answers)

    def batch(self) -> np.ndarray:
        _, (held_out, _) = self.standardised()
        return np.ascontiguousarray(held_out[: self.batch_rows])

    def model_file(self) -> Path:
        """The fitted estimator as a joblib file. Each scikit-learn release fits its own."""
        path = DATA / f"scikit-learn-{sklearn.__version__}" / f"{self.name}.joblib"
        if not path.exists():
            training, _ = self.standardised()
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_suffix(".partial")
            joblib.dump(clone(self.estimator).fit(*training), unfinished)
            unfinished.rename(path)
        return path


SVC_WORKLOADS = (
    Workload("svc-spambase", spambase, SVC(C=10), batch_rows=1_000),
    Workload("svc-letter", letter, SVC(C=10), batch_rows=1_000),
    Workload("svc-fashion", fashion, SVC(C=10), batch_rows=200, training_rows=10_000),
)
KNN_WORKLOADS = (
    Workload("knn-shuttle", shuttle, KNeighborsClassifier(5), batch_rows=1_000),
    Workload("knn-letter", letter, KNeighborsClassifier(5), batch_rows=1_000),
    Workload("knn-fashion", fashion, KNeighborsClassifier(5), batch_rows=256),
)

if __name__ == "__main__":
    for workload in SVC_WORKLOADS + KNN_WORKLOADS:
        print(workload.model_file(), flush=True)
