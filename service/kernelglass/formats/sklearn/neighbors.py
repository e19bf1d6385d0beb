"""scikit-learn's nearest-neighbour estimators."""

import numpy as np

from kernelglass.engine.distances import CosineDistance, Hamming, Metric, Minkowski
from kernelglass.engine.knn import Knn
from kernelglass.formats.sklearn.fitted import Fitted, shown

TASKS = {
    "sklearn.neighbors._classification.KNeighborsClassifier": "classification",
    "sklearn.neighbors._regression.KNeighborsRegressor": "regression",
}
_POWERS = {
    **dict.fromkeys(("manhattan", "cityblock", "l1"), 1.0),
    **dict.fromkeys(("euclidean", "l2"), 2.0),
    **dict.fromkeys(("chebyshev", "infinity"), np.inf),
}


def map_knn(knn: Fitted) -> tuple[Knn, np.ndarray]:
    task, metric, rows = TASKS[knn.class_name], _metric(knn), knn.matrix("_fit_X")
    weighting = knn.option("weights", ("uniform", "distance", None)) or "uniform"
    targets = np.asarray(knn["_y"])
    if targets.ndim == 2 and targets.shape[1] > 1:
        knn.refuse("more than one output", "Fit one model for each target column.")
    k = int(knn.number("n_neighbors"))
    if k > rows.shape[0]:
        knn.refuse(f"n_neighbors={k} with {rows.shape[0]} training rows", "Lower it, or fit on more rows.")
    classes = len(knn.classes()) if task == "classification" else 0
    targets = targets.ravel().astype(np.int64 if classes else np.float64)
    return Knn(task, metric, rows, targets, classes, k, weighting), np.arange(rows.shape[0])


def _metric(knn: Fitted) -> Metric:
    name = knn["effective_metric_"]
    parameters = {key: value for key, value in knn["effective_metric_params_"].items() if value is not None}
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
