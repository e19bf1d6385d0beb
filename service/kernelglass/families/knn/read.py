"""scikit-learn's nearest-neighbour estimators."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Matrix
from kernelglass.families.knn.model import Knn, Neighbors, RadiusNeighbors
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.readers import Reader
from kernelglass.numerics.distances import CosineDistance, Hamming, Metric, Minkowski

TASKS = {
    "sklearn.neighbors._classification.KNeighborsClassifier": "classification",
    "sklearn.neighbors._regression.KNeighborsRegressor": "regression",
    "sklearn.neighbors._classification.RadiusNeighborsClassifier": "classification",
    "sklearn.neighbors._regression.RadiusNeighborsRegressor": "regression",
    "sklearn.neighbors._unsupervised.NearestNeighbors": "search",
}
_USUAL_K = 5
_POWERS = {
    **dict.fromkeys(("manhattan", "cityblock", "l1"), 1.0),
    **dict.fromkeys(("euclidean", "l2"), 2.0),
    **dict.fromkeys(("chebyshev", "infinity"), np.inf),
}


def map_neighbors(knn: Fitted) -> tuple[Neighbors, np.ndarray]:
    task, metric, rows = TASKS[knn.class_name], _metric(knn), _rows(knn)
    if task == "search":
        # Here n_neighbors is only a default, which callers who always name their own k may have left too high or None.
        count = rows.shape[0]
        k = _USUAL_K if knn.get("n_neighbors") is None else int(knn.number("n_neighbors"))
        return Knn(task, metric, rows, np.zeros(count), 0, min(k, count), "uniform"), np.arange(count)
    weighting = knn.option("weights", ("uniform", "distance", None)) or "uniform"
    targets = np.asarray(knn["_y"])
    if targets.ndim == 2 and targets.shape[1] > 1:
        knn.refuse("more than one output", "Fit one model for each target column.")
    classes = knn.classes() if task == "classification" else ()
    shared = task, metric, rows, targets.ravel().astype(np.int64 if classes else np.float64), len(classes)
    if knn.title.startswith("Radius"):
        label = outlier_label(knn)
        fallback = None if label is None else (*classes, label).index(label)
        return RadiusNeighbors(*shared, knn.number("radius"), weighting, fallback), np.arange(rows.shape[0])
    k = int(knn.number("n_neighbors"))
    if k > rows.shape[0]:
        knn.refuse(f"n_neighbors={k} with {rows.shape[0]} training rows", "Lower it, or fit on more rows.")
    return Knn(*shared, k, weighting), np.arange(rows.shape[0])


def _rows(knn: Fitted) -> Matrix:
    """Embeddings come in float32, and stay in it."""
    rows = knn["_fit_X"]
    if isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype == np.float32:
        return np.ascontiguousarray(rows)
    return knn.matrix("_fit_X")


def outlier_label(estimator: Fitted) -> Any:
    """What a radius classifier answers where no row is near, cast to its classes' type as scikit-learn does."""
    labels = estimator.get("outlier_label_")
    if labels is None:
        return None
    return type(estimator.classes()[0])(labels[0])


def _metric(knn: Fitted) -> Metric:
    if isinstance(name := knn.get("metric"), str) and name == "precomputed":
        return Metric()  # Only the kernel that is given with it can measure.
    fitted = _named_metric(knn, knn["effective_metric_"], knn["effective_metric_params_"])
    # Since 1.3, a brute-force classifier votes by the present parameters, and lists neighbours by the fitted ones.
    if knn.get("_fit_method") == "brute" and TASKS[knn.class_name] == "classification" and knn.release >= (1, 3):
        power = {"p": knn["p"]} if knn["metric"] == "minkowski" else {}
        if _named_metric(knn, knn["metric"], power | (knn["metric_params"] or {})).describe() != fitted.describe():
            knn.refuse("changing metric, p or metric_params after the fit", "Fit it again.")
    return fitted


def _named_metric(knn: Fitted, name: Any, given: dict[str, Any]) -> Metric:
    parameters = {key: value for key, value in given.items() if value is not None}
    metric: Metric
    if not isinstance(name, str) or name not in (*_POWERS, "minkowski", "p", "cosine", "hamming"):
        knn.refuse(f"metric={shown(name)}", "Use minkowski, euclidean, manhattan, chebyshev, cosine or hamming.")
    if name in ("minkowski", "p"):
        p, weights = float(parameters.pop("p", 2)), parameters.pop("w", None)
        if weights is not None and p == np.inf:
            knn.refuse("feature weights with p=inf")
        metric = Minkowski(p, None if weights is None else np.array(weights, dtype=np.float64))
    else:
        metric = CosineDistance() if name == "cosine" else Hamming() if name == "hamming" else Minkowski(_POWERS[name])
    for key in parameters:
        knn.refuse(f"metric_params {shown(key)} with metric={shown(name)}")
    return metric


READERS = dict.fromkeys(TASKS, Reader(map_neighbors, outlier_label=outlier_label))
