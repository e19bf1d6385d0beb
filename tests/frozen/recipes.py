"""How each frozen artifact was made. For a new tag or field, add an entry to RECIPES and run `add_artifacts`.

A family may keep RECIPES of its own in `tests/families/KIND/recipes.py`.
"""

from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn import preprocessing as steps
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, RationalQuadratic, WhiteKernel
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, PoissonRegressor, SGDClassifier
from sklearn.metrics.pairwise import chi2_kernel, cosine_similarity, laplacian_kernel
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from statsmodels.nonparametric.kernel_regression import KernelReg

from kernelglass.families.smoother.train import KernelSmoother
from tests.frozen.graph_indexed import graph_indexed
from tests.frozen.hashed import hashed
from tests.frozen.named import with_names
from tests.frozen.recording import (
    from_libsvm,
    from_mlflow,
    from_recorded_file,
    from_search,
    from_sklearn,
    from_structures,
    with_skipped_rows,
    with_units,
)
from tests.oracles import QUICK_EBM

random = np.random.RandomState(0)
COUNT = 24
POSITIONS = np.arange(COUNT) % 3
ROWS = (random.uniform(0.5, 3, (COUNT, 3)) + 1.2 * np.eye(3)[POSITIONS]).round(2)
# The last two lie below and above every training value.
QUERIES = np.vstack([random.uniform(0.5, 4, (6, 3)).round(2), [0.1, 0.2, 0.3], [5.5, 4.9, 6.1]])
LABELS = np.array(["oak", "ash", "elm"])[POSITIONS]
AMOUNTS = (ROWS @ [2, -1, 0.5] + random.normal(size=COUNT)).round(2)
NOISE = random.permutation(np.arange(COUNT) % 4)  # classes without a pattern, whose votes often tie
MANY_QUERIES = random.uniform(0.5, 4, (400, 3)).round(2)

TABLE = pd.DataFrame(
    {
        "height": ROWS[:, 0],
        "girth": np.where(np.arange(COUNT) % 5 == 0, np.nan, ROWS[:, 1]),
        "age": np.where(np.arange(COUNT) % 7 == 0, -1, ROWS[:, 2]),
        "soil": ["clay", "sand", "loam", "clay", "sand"] * 4 + ["peat", "chalk", "loam", np.nan],
        "light": random.choice(["sun", "shade", "half"], COUNT),
        "zone": random.choice([3, 5, 8], COUNT),
        "wet": random.choice([True, False], COUNT),
        "note": "unread",
    }
)
TABLE_QUERIES = pd.DataFrame(
    [
        [1.1, 2.5, 3.0, "clay", "sun", 3, True, "a"],
        [3.3, np.nan, 1.0, "sand", "shade", 5, False, "b"],
        [2.0, 1.5, -1, "peat", "half", 8, True, "c"],
        [0.1, 3.1, 2.2, "gravel", "sun", 5, False, "d"],
        [6.0, 0.9, 0.7, np.nan, "dark", 3, True, "e"],
        [2.7, np.nan, -1, "loam", "half", 99, False, "f"],
    ],
    columns=TABLE.columns,
)

WORDS = ["the", "Café", "cafe", "naïve", "RED", "red", "oak", "bark", "of", "leaf", "Straße", "root", "moss", "x", "ﬁr"]
TEXTS = pd.DataFrame(
    {name: [" ".join(random.choice(WORDS, 6)) for _ in range(18)] for name in ("title", "body", "tags")}
)
TEXTS.loc[17] = ["red the oak red oak red, unheard-of CAFÉ", "Naïve  ﬁr\tbark bark bark", ""]


def where_ties_matter(count=4):
    """Queries whose label is another with `break_ties` than without. LIBSVM gives a tie to the class it saw first."""
    plain, broken = (SVC(C=30, break_ties=each).fit(ROWS, NOISE).predict(MANY_QUERIES) for each in (False, True))
    return np.vstack([QUERIES, MANY_QUERIES[plain != broken][:count]])


def numeric_steps():
    columns = make_column_transformer(
        (PCA(2, whiten=True), [0, 1, 2]),
        (make_pipeline(steps.Normalizer("max"), TruncatedSVD(2, random_state=0)), [0, 1, 2]),
        (steps.MinMaxScaler((-1, 2), clip=True), [0]),
        (make_pipeline(steps.FunctionTransformer(np.log1p), steps.PolynomialFeatures((2, 3))), [1, 2]),
        (steps.PolynomialFeatures(interaction_only=True, include_bias=False), [0, 1]),
    )
    columns.set_params(transformer_weights={"pca": 0.5})
    return make_pipeline(columns, SelectKBest(f_regression, k=15), SVR(C=5, gamma=0.02))


def invertible_steps():
    return make_pipeline(
        steps.PowerTransformer("box-cox"),
        steps.PowerTransformer(standardize=False),
        steps.FunctionTransformer(np.arcsinh),
        steps.MinMaxScaler(clip=True),
        PCA(),
        steps.MaxAbsScaler(),
        OneClassSVM(nu=0.4),
    )


def category_steps():
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), steps.StandardScaler()), ["height", "girth"]),
        (SimpleImputer(missing_values=-1, strategy="median"), ["age"]),
        (steps.OneHotEncoder(min_frequency=3, handle_unknown="infrequent_if_exist"), ["soil"]),
        (steps.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-2), ["light"]),
        (steps.TargetEncoder(cv=2), ["zone"]),
        (steps.OneHotEncoder(drop="if_binary"), ["wet"]),
    )
    return make_pipeline(columns, SVC(kernel="linear", probability=True, random_state=0))


def ranks_bins_and_donors():
    columns = make_column_transformer(
        (steps.QuantileTransformer(n_quantiles=9, output_distribution="normal"), [0]),
        (steps.QuantileTransformer(n_quantiles=6, subsample=None), [1]),
        (steps.KBinsDiscretizer(3, dtype=np.float32), [1]),
        (steps.Binarizer(threshold=2), [2]),
        (LinearDiscriminantAnalysis(), [0, 2]),
    )
    return make_pipeline(KNNImputer(n_neighbors=3, weights="distance", add_indicator=True), columns, SVC())


def other_donors():
    columns = make_column_transformer(
        (steps.KBinsDiscretizer(3, encode="ordinal"), [1]), (LinearDiscriminantAnalysis(solver="eigen"), [0, 2])
    )
    return make_pipeline(FrozenEstimator(KNNImputer(n_neighbors=4).fit(with_gaps(ROWS[:12]))), columns, SVC())


def with_gaps(rows):
    return pd.DataFrame(rows, columns=["a", "b", "c"]).mask(np.arange(rows.size).reshape(rows.shape) % 7 == 0)


def frozen_steps():
    """Fitted on rows without gaps or extremes, so that some values of the examples cannot be known."""
    others = TABLE[TABLE.girth.notna() & TABLE.height.between(1.5, 3)]
    columns = make_column_transformer(
        (steps.MinMaxScaler(clip=True), ["height"]),
        (SimpleImputer(add_indicator=True), ["girth"]),
        (steps.TargetEncoder(cv=2, target_type="continuous"), ["light"]),
        ("passthrough", ["age"]),
    )
    weights = {"w": np.array([2, 0.5, 1, 3])}
    knn = KNeighborsRegressor(4, weights="distance", p=3, metric_params=weights)
    return make_pipeline(FrozenEstimator(columns.fit(others, AMOUNTS[others.index])), knn)


def marked_gaps():
    """The imputer never saw a gap in `girth`. A second branch reads `age`, so its -1 reaches the imputer as it is."""
    imputer = SimpleImputer(missing_values=-1, add_indicator=True).fit(TABLE[["age", "girth"]].dropna())
    columns = make_column_transformer((FrozenEstimator(imputer), ["age", "girth"]), ("passthrough", ["age"]))
    return make_pipeline(columns, KNeighborsRegressor(5))


def listed_categories():
    """Some training values are not among the listed ones, and one encoder reads a column of no single feature."""
    rounded = make_pipeline(PCA(1), steps.FunctionTransformer(np.floor), steps.OneHotEncoder(handle_unknown="ignore"))
    columns = make_column_transformer(
        (steps.OneHotEncoder(categories=[["sun", "shade"]], drop="first", handle_unknown="ignore"), ["light"]),
        (steps.OneHotEncoder(), ["wet"]),
        (rounded, ["height", "age"]),
        ("passthrough", ["height"]),
    )
    return make_pipeline(columns, KNeighborsClassifier(3, p=1))


def text_steps():
    words = TfidfVectorizer(ngram_range=(1, 2), stop_words=["the", "of"], strip_accents="unicode", sublinear_tf=True)
    letters = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), strip_accents="ascii", use_idf=False, norm="l1")
    columns = make_column_transformer(
        (words, "title"),
        (letters, "body"),
        (CountVectorizer(analyzer="char_wb", ngram_range=(3, 3), lowercase=False, binary=True), "tags"),
        (CountVectorizer(token_pattern=r"[a-z]+"), "title"),
    )
    return make_pipeline(columns, KNeighborsClassifier(3, weights="distance", metric="cosine"))


def sparse_vectors():
    """Wide enough for the examples to be stored as a sparse matrix."""
    letters = CountVectorizer(analyzer="char", ngram_range=(11, 11))
    return make_pipeline(make_column_transformer((letters, "body"), (letters, "tags")), SVC())


def transformed_target():
    transformer = make_pipeline(
        steps.MinMaxScaler((1, 9)),
        steps.FunctionTransformer(np.log1p, np.expm1),
        steps.PowerTransformer("box-cox"),
        steps.PowerTransformer(standardize=False),
        steps.QuantileTransformer(n_quantiles=8, output_distribution="normal"),
    )
    return TransformedTargetRegressor(KNeighborsRegressor(3), transformer=transformer)


def saved_by(release, recipe):
    """For a field that only an earlier release's file sets, with queries that all releases answer alike."""
    return patch("sklearn.base.__version__", release)(recipe)


def calibrated(kernel, method, **options):
    return CalibratedClassifierCV(SVC(kernel=kernel, gamma=0.05, coef0=-0.3), method=method, cv=2, **options)


NARROW_TABLE = pd.DataFrame(
    {
        "girth": TABLE["girth"].astype(np.float32),
        "soil": pd.Series(["clay", None, "sand", "clay"] * 6, dtype=object),
    }
)


def none_and_narrow_floats():
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), steps.MinMaxScaler(clip=True)), ["girth"]),
        (make_pipeline(SimpleImputer(strategy="most_frequent"), steps.OneHotEncoder()), ["soil"]),
    )
    return make_pipeline(columns, SVC())


def local_linear(name, models):
    answers = from_sklearn(KernelSmoother(1.5, local_linear=True), ROWS, AMOUNTS, QUERIES)(name, models)
    return answers | {"predictions": KernelReg(AMOUNTS, ROWS, "ccc", "ll", [1.5] * 3).fit(QUERIES)[0].tolist()}


def splines():
    kinds = [(steps.SplineTransformer(3, 2, extrapolation=kind), [j]) for j, kind in enumerate(("linear", "periodic"))]
    limited = steps.SplineTransformer(knots=[[0], [2], [7]], extrapolation="error", include_bias=False)
    return make_pipeline(make_column_transformer(*kinds, (limited, [2])), LogisticRegression())


def binned_terms():
    return ExplainableBoostingClassifier(interactions=[(0, 1)], max_bins=6, max_interaction_bins=4, **QUICK_EBM)


RECIPES = {
    "numeric_steps": from_sklearn(numeric_steps(), ROWS, AMOUNTS, QUERIES, attach=True, ids=list(range(100, 124))),
    "invertible_steps": from_sklearn(invertible_steps(), ROWS, None, QUERIES),
    "category_steps": from_sklearn(
        category_steps(),
        TABLE,
        LABELS,
        TABLE_QUERIES,
        attach=True,
        ids=[f"tree-{row}" for row in range(COUNT)],
        shown=["height", "girth", "soil", "light", "zone", "wet"],
    ),
    "ranks_bins_and_donors": from_sklearn(
        ranks_bins_and_donors(), with_gaps(ROWS), LABELS, with_gaps(QUERIES), shown=[]
    ),
    "other_donors": from_sklearn(other_donors(), with_gaps(ROWS), LABELS, with_gaps(QUERIES), shown=[]),
    "frozen_steps": from_sklearn(frozen_steps(), TABLE, AMOUNTS, TABLE_QUERIES, shown=["age"]),
    "marked_gaps": from_sklearn(
        marked_gaps(), TABLE.fillna({"girth": -1}), AMOUNTS, TABLE_QUERIES.fillna({"girth": -1}), shown=[]
    ),
    "listed_categories": from_sklearn(
        listed_categories(),
        TABLE.assign(wet=TABLE.wet.map({True: "yes", False: "no"})),
        POSITIONS,
        TABLE_QUERIES.assign(wet=["yes", "no"] * 3),
        shown=["height", "wet"],
        refused=TABLE_QUERIES[:2].assign(wet=["damp", "yes"], height=[1, np.nan]),
    ),
    "text_steps": from_sklearn(text_steps(), TEXTS[:12], LABELS[:12], TEXTS[12:], attach=True),
    "sparse_vectors": from_sklearn(sparse_vectors(), TEXTS[:17], LABELS[:17], TEXTS[12:], shown=[]),
    "two_classes": from_sklearn(
        SVC(kernel=cosine_similarity, C=20, probability=True, random_state=0), ROWS, POSITIONS == 0, QUERIES
    ),
    "broken_ties": from_sklearn(SVC(C=30, break_ties=True), ROWS, NOISE, where_ties_matter()),
    "resampled": from_sklearn(
        make_sampling_pipeline(SMOTE(random_state=0), SVC()),
        ROWS.astype(np.float32),
        POSITIONS == 1,
        QUERIES,
        attach=True,
    ),
    "one_vs_rest": from_sklearn(
        OneVsRestClassifier(make_pipeline(steps.RobustScaler(), SVC(kernel="poly", degree=2, coef0=0.7))),
        ROWS,
        LABELS,
        QUERIES,
    ),
    "sigmoid_calibration": from_sklearn(calibrated("sigmoid", "sigmoid"), ROWS, LABELS, QUERIES),
    "isotonic_calibration": from_sklearn(
        calibrated(partial(laplacian_kernel, gamma=0.4), "isotonic", ensemble=False), ROWS, LABELS, QUERIES
    ),
    "temperature_calibration": from_sklearn(
        calibrated(partial(chi2_kernel, gamma=0.6), "temperature", ensemble=False), ROWS, POSITIONS, QUERIES
    ),
    "graph_index": graph_indexed(ROWS, AMOUNTS, MANY_QUERIES[:8]),
    "hashed_euclidean": hashed("euclidean", ROWS, AMOUNTS, MANY_QUERIES),
    "hashed_cosine": hashed("cosine", ROWS, AMOUNTS, MANY_QUERIES),
    "radius_classes": from_sklearn(
        RadiusNeighborsClassifier(0.4, metric="hamming", outlier_label="yew"), ROWS.round(), LABELS, QUERIES.round()
    ),
    "radius_amounts": from_sklearn(
        RadiusNeighborsRegressor(1.505, weights="distance", metric="chebyshev"), ROWS, AMOUNTS, QUERIES[:6]
    ),
    "search": from_search(NearestNeighbors(n_neighbors=3, metric="cosine"), ROWS[:12], QUERIES[:4]),
    "transformed_target": from_sklearn(transformed_target(), ROWS, AMOUNTS, QUERIES),
    "none_and_narrow_floats": from_sklearn(
        none_and_narrow_floats(), NARROW_TABLE, LABELS, NARROW_TABLE[:8].astype({"girth": float}), shown=[]
    ),
    "tree_classes": from_sklearn(
        DecisionTreeClassifier(max_depth=3, random_state=0), with_gaps(ROWS), LABELS, with_gaps(QUERIES), attach=True
    ),
    "tree_class_weights": from_sklearn(
        DecisionTreeClassifier(max_depth=2, class_weight=dict.fromkeys(LABELS, 1) | {LABELS[0]: 3}, random_state=0),
        ROWS,
        LABELS,
        QUERIES,
        attach=True,
    ),
    "tree_amounts": with_skipped_rows(DecisionTreeRegressor(max_depth=3, random_state=0), ROWS, AMOUNTS, QUERIES),
    "ties_to_last": saved_by("1.7.2", from_sklearn(OneVsRestClassifier(SVC()), ROWS, LABELS, QUERIES)),
    "kernel_ridge": from_sklearn(KernelRidge(kernel="additive_chi2", alpha=50), ROWS, AMOUNTS, QUERIES),
    "gaussian_process": from_sklearn(
        GaussianProcessRegressor(
            2 * RBF([1, 2, 3]) + Matern(2, nu=2.5) * RationalQuadratic(1.5, 3) + DotProduct(0.5) + WhiteKernel(0.1),
            optimizer=None,
            normalize_y=True,
        ),
        ROWS,
        AMOUNTS,
        QUERIES,
    ),
    "local_linear": local_linear,
    "metadata": from_sklearn(
        SVC(), ROWS, LABELS, QUERIES, attach=True, metadata={"plot": [[7, "é", None, 0.5][n] for n in NOISE]}
    ),
    "mean_baseline": from_sklearn(LogisticRegression(), ROWS, POSITIONS == 0, QUERIES, attach=True),
    "own_baseline": from_sklearn(SVR(), ROWS, AMOUNTS, QUERIES, baseline=ROWS[:3]),
    "linear_softmax": from_sklearn(LogisticRegression(), ROWS, LABELS, QUERIES, attach=True),
    "linear_logistic": from_sklearn(LogisticRegression(), ROWS, POSITIONS == 0, QUERIES),
    "threshold": from_sklearn(
        FixedThresholdClassifier(LogisticRegression(), threshold=0.7, pos_label=False), ROWS, POSITIONS == 0, QUERIES
    ),
    "linear_huber": from_sklearn(SGDClassifier("modified_huber", alpha=0.1, random_state=0), ROWS, LABELS, QUERIES),
    "splines": from_sklearn(splines(), ROWS, POSITIONS == 0, QUERIES),
    "binned_terms": from_sklearn(binned_terms(), TABLE[["girth", "soil"]], LABELS, TABLE_QUERIES[["girth", "soil"]]),
    "piecewise_terms": from_recorded_file("additive/pygam-0.12.0/cyclic"),
    "units": with_units(SVR(), ROWS, AMOUNTS, QUERIES, ["$", "%", None]),
    "linear_log": from_sklearn(PoissonRegressor(), ROWS, AMOUNTS**2, QUERIES),
    "libsvm_classes": from_libsvm(
        "-s 0 -c 30 -g 0.4 -b 1", ROWS, np.array([3, -2, 9, 1])[NOISE], where_ties_matter(12)
    ),
    "libsvm_index_in_doubt": from_libsvm("-s 0 -t 0", ROWS, POSITIONS, QUERIES),
    "signature_names": from_mlflow(SVC(), ROWS, LABELS, QUERIES, ["height", "girth", "age"]),
    "names_and_codes": with_names(
        LogisticRegression(),
        np.column_stack([ROWS[:, :2], 5 * (NOISE % 2)]),
        POSITIONS,
        np.column_stack([QUERIES[:, :2], [0, 5] * 4]),
        {"large": 5, "small": 0},
        {0: "oak", 1: "ash", 2: "elm"},
    ),
    "libsvm_two_classes": from_libsvm("-s 0 -t 0 -b 1", ROWS, np.where(POSITIONS, 0, 7), QUERIES),
    "libsvm_novelty": from_libsvm("-s 2 -b 1", ROWS[:, :2], np.ones(COUNT), QUERIES * [0.8, 0.8, 0.1]),
    "libsvm_scaled": from_libsvm("-s 3 -t 1 -d 2 -r 1", ROWS, AMOUNTS, QUERIES, scaled=True),
    "spectrum": from_structures(
        SVC(kernel="precomputed", probability=True, break_ties=True, random_state=0), "spectrum", "string"
    ),
    "mismatch": from_structures(SVC(kernel="precomputed"), "mismatch", "string"),
    "subsequence": from_structures(KNeighborsClassifier(3, metric="precomputed"), "subsequence", "string"),
    "weighted_degree": from_structures(SVC(kernel="precomputed"), "weighted_degree", "string"),
    "subset_tree": from_structures(SVC(kernel="precomputed"), "subset_tree", "tree"),
    "subtree": from_structures(SVC(kernel="precomputed"), {"name": "subtree", "normalize": False}, "tree"),
    "weisfeiler_lehman": from_structures(SVC(kernel="precomputed"), "weisfeiler_lehman", "graph"),
    "shortest_path": from_structures(SVC(kernel="precomputed"), "shortest_path", "graph"),
}
