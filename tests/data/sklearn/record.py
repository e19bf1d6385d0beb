"""Fits models with whichever scikit-learn is installed, and records its answers. README.md says how to run it.

It has to run on Python 3.7 and scikit-learn 0.22. A case that the release cannot fit is reported and left out.
"""

import json
import platform
import sys
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import scipy
import sklearn
from sklearn.base import is_regressor
from sklearn.compose import make_column_selector
from sklearn.gaussian_process import kernels
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.pipeline import make_pipeline, make_union
from sklearn.utils import all_estimators

warnings.simplefilter("ignore")
sk = SimpleNamespace(**dict(all_estimators()))
TRAINING, ASKED = 45, 12
NUMBERS, WORDS = ["age", "income"], ["city", "plan"]


def data_sets():
    """By name, the rows and their targets. The first TRAINING rows are for fitting, and the rest are asked."""
    random, count = np.random.RandomState(0), TRAINING + ASKED
    group = np.arange(count) % 3
    labels = np.array(["low", "mid", "top"])[group]
    x = (random.normal(size=(count, 4)) + np.outer(group, [1, -1, 0.5, 0])).round(3)
    gaps = np.where(random.rand(count, 4) < 0.15, np.nan, x)
    table = pd.DataFrame({"age": x[:, 0], "city": random.choice(["Oslo", "Lima", "Pune", "Oslo"], count)})
    table = table.assign(income=x[:, 1], plan=random.choice(["a", "b"], count), visits=random.randint(0, 5, count))
    holes = table.assign(age=gaps[:, 0], city=table.city.where(random.rand(count) > 0.2))
    holes.loc[count - 1, "city"] = "Unseen"
    words = np.array(["the", "Red", "café", "fox", "runs", "and", "blue", "owl", "sleeps", "here"])
    return {
        "three": (x, labels),
        "two": (x, (group > 0).astype(int)),
        "amounts": (x, np.exp(x[:, 0] / 2) + x[:, 1] ** 2),
        "positive": (np.exp(x / 2).round(3), labels),
        "whole": ((2 * x).round(), labels),
        "large": (x + np.array([1e5, -1e5, 1e4, 0]), labels),
        "sparse": (scipy.sparse.csr_matrix(np.maximum(x, 0)), labels),
        "gaps": (gaps, labels),
        "frame": (pd.DataFrame(x, columns=list("abcd")), labels),
        "table": (table, labels),
        "holes": (holes, labels),
        "words": (table[WORDS].values, labels),
        "text": ([" ".join(random.choice(words[2 * g : 2 * g + 6], 7)) for g in group], labels),
    }


def svc(*steps):
    return make_pipeline(*steps, sk.SVC())


def columns(*branches, **options):
    return sk.ColumnTransformer([(f"b{i}", *branch) for i, branch in enumerate(branches)], **options)


def filled_table():
    numbers = make_pipeline(sk.SimpleImputer(add_indicator=True), sk.StandardScaler())
    words = make_pipeline(sk.SimpleImputer(strategy="most_frequent"), sk.OneHotEncoder(handle_unknown="ignore"))
    return svc(columns((numbers, NUMBERS), (words, WORDS), remainder="passthrough"))


def column_spellings():
    return svc(
        columns(
            (sk.OneHotEncoder(drop="first"), make_column_selector(dtype_exclude="number")),
            (sk.MinMaxScaler(), [True, False, True, False, False]),
            (sk.OrdinalEncoder(), slice("plan", "plan")),
            (sk.MaxAbsScaler(), slice(2, None, 2)),
            (sk.RobustScaler(), pd.Index(NUMBERS)),
            (sk.Normalizer(), pd.Series(NUMBERS)),
            ("passthrough", [-1]),
            (sk.StandardScaler(), []),
            transformer_weights={"b1": 2},
        )
    )


def forest():
    return sk.RandomForestClassifier(3, max_depth=2, random_state=0)


# By name: the data set, and what makes the unfitted model. A new family or step adds a line.
def gaussian_process():
    kernel = 2 * kernels.RBF(3) + kernels.Matern(2) * kernels.RationalQuadratic() + kernels.DotProduct()
    return sk.GaussianProcessRegressor(kernel + kernels.WhiteKernel(), optimizer=None, normalize_y=True)


CASES = {
    "svc_probability": ("three", lambda: sk.SVC(probability=True, random_state=0)),
    "svc_two_classes": ("two", lambda: sk.SVC(kernel="sigmoid", probability=True, random_state=0)),
    "svc_break_ties": ("frame", lambda: sk.SVC(kernel="linear", break_ties=True)),
    "svc_on_sparse": ("sparse", lambda: sk.SVC(probability=True, random_state=0)),
    "svc_function": ("three", lambda: sk.SVC(kernel=partial(laplacian_kernel, gamma=0.3))),
    "nu_svc": ("three", lambda: sk.NuSVC(kernel="poly", coef0=1)),
    "tree": ("three", lambda: sk.DecisionTreeClassifier(max_depth=3, class_weight={"low": 2.5, "mid": 1, "top": 1})),
    "extra_tree": ("amounts", lambda: sk.ExtraTreeRegressor(max_depth=3, random_state=0)),
    "tree_with_gaps": ("gaps", lambda: sk.DecisionTreeClassifier(max_depth=4, random_state=0)),
    "svr": ("amounts", lambda: sk.SVR()),
    "nu_svr": ("amounts", lambda: sk.NuSVR()),
    "one_class": ("three", lambda: sk.OneClassSVM()),
    "knn": ("three", lambda: sk.KNeighborsClassifier(4)),
    "knn_cosine": ("three", lambda: sk.KNeighborsClassifier(metric="cosine", weights="distance")),
    "knn_weighted": ("three", lambda: sk.KNeighborsClassifier(p=3, metric_params={"w": np.arange(1.0, 5)})),
    "knn_regressor": ("amounts", lambda: sk.KNeighborsRegressor(p=3, algorithm="ball_tree")),
    "search": ("three", lambda: sk.NearestNeighbors(n_neighbors=3, metric="cosine")),
    "radius": ("three", lambda: sk.RadiusNeighborsClassifier(1.2, outlier_label="most_frequent")),
    "radius_regressor": ("amounts", lambda: sk.RadiusNeighborsRegressor(5, weights="distance")),
    "grid": ("three", lambda: sk.GridSearchCV(svc(sk.StandardScaler()), {"svc__C": [1, 3]}, cv=2)),
    "random_search": ("three", lambda: sk.RandomizedSearchCV(sk.SVC(), {"C": scipy.stats.expon()}, n_iter=2, cv=2)),
    "sigmoid": ("three", lambda: sk.CalibratedClassifierCV(svc(sk.StandardScaler()), cv=2)),
    "isotonic": ("two", lambda: sk.CalibratedClassifierCV(sk.SVC(), method="isotonic", cv=2)),
    "isotonic_three": ("three", lambda: sk.CalibratedClassifierCV(sk.SVC(), method="isotonic", cv=2)),
    "calibrated_once": ("three", lambda: sk.CalibratedClassifierCV(sk.SVC(), cv=2, ensemble=False)),
    "calibrated_knn": ("three", lambda: sk.CalibratedClassifierCV(sk.KNeighborsClassifier(), cv=2)),
    "one_vs_rest": ("three", lambda: sk.OneVsRestClassifier(sk.SVC())),
    "one_vs_rest_proba": ("three", lambda: sk.OneVsRestClassifier(sk.SVC(probability=True, random_state=0))),
    "one_vs_rest_knn": ("three", lambda: sk.OneVsRestClassifier(sk.KNeighborsClassifier(2))),
    "log_target": ("amounts", lambda: sk.TransformedTargetRegressor(sk.SVR(), func=np.log, inverse_func=np.exp)),
    "scaled_target": ("amounts", lambda: sk.TransformedTargetRegressor(sk.SVR(), transformer=sk.StandardScaler())),
    "rfe_as_model": ("three", lambda: sk.RFE(sk.SVC(kernel="linear"), n_features_to_select=2)),
    "rfecv_as_model": ("three", lambda: sk.RFECV(sk.SVC(kernel="linear"), cv=2)),
    "filled_table": ("holes", filled_table),
    "column_spellings": ("table", column_spellings),
    "columns_by_place": ("three", lambda: svc(columns((sk.PCA(1), [0, 1]), ("drop", [2]), remainder=sk.Normalizer()))),
    "nested_columns": ("table", lambda: svc(columns((columns((sk.OneHotEncoder(), ["plan"])), WORDS)))),
    "text_column": ("table", lambda: svc(columns((sk.TfidfVectorizer(), "city"), ("passthrough", NUMBERS)))),
    "gaps_as_category": ("holes", lambda: svc(columns((sk.OneHotEncoder(handle_unknown="ignore"), WORDS)))),
    "union": ("three", lambda: svc(make_union(sk.PCA(2), sk.SelectKBest(k=1)))),
    "imputer": ("gaps", lambda: svc(sk.SimpleImputer(strategy="median", add_indicator=True))),
    "imputer_marker": ("whole", lambda: svc(sk.SimpleImputer(missing_values=0, strategy="constant", fill_value=9))),
    "knn_imputer": ("gaps", lambda: svc(sk.KNNImputer(n_neighbors=3, add_indicator=True), sk.PCA(2))),
    "one_hot": ("words", lambda: svc(sk.OneHotEncoder())),
    "one_hot_binary": ("words", lambda: svc(sk.OneHotEncoder(drop="if_binary"))),
    "one_hot_rare": ("words", lambda: svc(sk.OneHotEncoder(max_categories=2, drop="first"))),
    "ordinal": ("words", lambda: svc(sk.OrdinalEncoder())),
    "target_encoder": ("words", lambda: svc(sk.TargetEncoder(random_state=0))),
    "uncentred": ("three", lambda: svc(sk.StandardScaler(with_mean=False), sk.PCA(2))),
    "unscaled": ("three", lambda: svc(sk.StandardScaler(with_mean=False, with_std=False), sk.PCA(2))),
    "min_max": ("three", lambda: svc(sk.MinMaxScaler((-1, 2)), sk.PCA(2))),
    "max_abs": ("three", lambda: svc(sk.MaxAbsScaler(), sk.PCA(2))),
    "robust": ("three", lambda: svc(sk.RobustScaler(with_scaling=False), sk.PCA(2))),
    "normalizer": ("three", lambda: svc(sk.Normalizer("l1"), sk.PCA(2))),
    "normalizer_max": ("three", lambda: svc(sk.Normalizer("max"))),
    "yeo_johnson": ("three", lambda: svc(sk.PowerTransformer(), sk.PCA(2))),
    "box_cox": ("positive", lambda: svc(sk.PowerTransformer("box-cox", standardize=False))),
    "logarithm": ("positive", lambda: svc(sk.FunctionTransformer(np.log1p), sk.PCA(2))),
    "quantiles": ("whole", lambda: svc(sk.QuantileTransformer(n_quantiles=9), sk.PCA(2))),
    "normal_quantiles": ("three", lambda: svc(sk.QuantileTransformer(n_quantiles=9, output_distribution="normal"))),
    "bins": ("whole", lambda: svc(sk.KBinsDiscretizer(4))),
    "narrow_bins": ("large", lambda: svc(sk.KBinsDiscretizer(4))),
    "ordinal_bins": ("three", lambda: svc(sk.KBinsDiscretizer(3, encode="ordinal", strategy="uniform"))),
    "binarizer": ("three", lambda: svc(sk.Binarizer(threshold=0.5), sk.PCA(2))),
    "pca": ("three", lambda: svc(sk.PCA(2, whiten=True))),
    "svd": ("three", lambda: svc(sk.TruncatedSVD(2, random_state=0))),
    "lda": ("three", lambda: svc(sk.LinearDiscriminantAnalysis())),
    "lda_eigen": ("three", lambda: svc(sk.LinearDiscriminantAnalysis(solver="eigen", n_components=1))),
    "polynomial": ("three", lambda: svc(sk.PolynomialFeatures(2))),
    "interactions": ("three", lambda: svc(sk.PolynomialFeatures(3, interaction_only=True, include_bias=False))),
    "percentile": ("three", lambda: svc(sk.SelectPercentile(percentile=50))),
    "false_discovery": ("three", lambda: svc(sk.SelectFdr())),
    "generic_select": ("three", lambda: svc(sk.GenericUnivariateSelect(mode="fwe", param=0.05))),
    "variance": ("three", lambda: svc(sk.VarianceThreshold(1.2))),
    "rfe": ("three", lambda: svc(sk.RFE(sk.LogisticRegression(), n_features_to_select=2))),
    "sequential": ("three", lambda: svc(sk.SequentialFeatureSelector(sk.SVC(), n_features_to_select=2, cv=2))),
    "from_linear": ("three", lambda: svc(sk.SelectFromModel(sk.LogisticRegression(), max_features=2))),
    "from_net": ("two", lambda: svc(sk.SelectFromModel(sk.ElasticNet(0.01, l1_ratio=1)))),
    "from_forest": ("three", lambda: svc(sk.SelectFromModel(forest()))),
    "from_boosting": ("two", lambda: svc(sk.SelectFromModel(sk.GradientBoostingClassifier(n_estimators=3)))),
    "kernel_ridge": ("amounts", lambda: sk.KernelRidge(kernel="poly", degree=2)),
    "gaussian_process": ("amounts", gaussian_process),
    "logistic": ("three", lambda: sk.LogisticRegression()),
    "logistic_cholesky": ("three", lambda: sk.LogisticRegression(solver="newton-cholesky")),
    "logistic_cv": ("three", lambda: sk.LogisticRegressionCV(Cs=2, cv=2, multi_class="ovr")),
    "logistic_liblinear": ("three", lambda: sk.LogisticRegression(solver="liblinear")),
    "logistic_two": ("two", lambda: sk.LogisticRegression(multi_class="multinomial")),
    "linear_svc": ("sparse", lambda: sk.LinearSVC(fit_intercept=False)),
    "ridge_classes": ("three", lambda: sk.RidgeClassifier()),
    "ridge_classes_cv": ("two", lambda: sk.RidgeClassifierCV()),
    "sgd_log": ("three", lambda: sk.SGDClassifier("log", alpha=0.1, average=True, random_state=0)),
    "bayesian": ("amounts", lambda: sk.BayesianRidge(normalize=True)),
    "lasso": ("amounts", lambda: sk.LassoCV(cv=2, n_alphas=3)),
    "poisson": ("amounts", lambda: sk.PoissonRegressor()),
    "tweedie": ("amounts", lambda: sk.TweedieRegressor(power=0)),
    "tfidf": ("text", lambda: svc(sk.TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, strip_accents="unicode"))),
    "counts": ("text", lambda: svc(sk.CountVectorizer(stop_words="english"), sk.TfidfTransformer())),
    "characters": ("text", lambda: svc(sk.CountVectorizer(analyzer="char_wb", ngram_range=(2, 3)))),
    "weighted_counts": ("positive", lambda: svc(sk.TfidfTransformer(), sk.TruncatedSVD(2, random_state=0))),
}


def knows_names(model):
    """Before release 1.0, only a ColumnTransformer kept the names of a frame's columns."""
    first = model.steps[0][1] if hasattr(model, "steps") else model
    return hasattr(first, "feature_names_in_") or isinstance(first, sk.ColumnTransformer)


def answers(model, asked):
    libraries = {each.__name__: each.__version__ for each in (sklearn, np, scipy, pd, joblib)}
    rows = asked.toarray() if scipy.sparse.issparse(asked) else np.array(asked, dtype=object)
    recorded = {
        "env": {"python": platform.python_version(), **libraries},
        "columns": list(asked.columns) if isinstance(asked, pd.DataFrame) and knows_names(model) else None,
        "rows": np.where(pd.isna(rows), None, rows).tolist(),
    }
    if hasattr(model, "classes_") and not is_regressor(model):
        recorded["classes"] = model.classes_.tolist()
    for method in ("predict", "decision_function", "predict_proba"):
        if hasattr(model, method):
            recorded[method] = getattr(model, method)(asked).tolist()
    if isinstance(model, sk.NearestNeighbors):
        distances, found = model.kneighbors(asked)
        recorded.update(predict=found[:, 0].tolist(), neighbor_distances=distances.tolist())
    if hasattr(model, "L_"):
        recorded["std"] = model.predict(asked, return_std=True)[1].tolist()
    return recorded


def record(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    data = data_sets()
    for name in names:
        data_name, make = CASES[name]
        rows, targets = data[data_name]
        try:
            model = make().fit(rows[:TRAINING], targets[:TRAINING])
            recorded = answers(model, rows[TRAINING:])
        except (AttributeError, TypeError, ValueError) as error:
            print(f"{name} is left out: {error!r:.120}")
            continue
        joblib.dump(model, folder / f"{name}.joblib", compress=3)
        (folder / f"{name}.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    record(Path(sys.argv[1]) / sklearn.__version__, sys.argv[2:] or CASES)
