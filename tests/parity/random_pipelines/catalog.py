"""What random pipelines are made of. A new step, estimator or wrapper is one row."""

import numpy as np
from sklearn import decomposition, feature_selection, neighbors, svm
from sklearn import preprocessing as steps
from sklearn.base import BaseEstimator, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern, RationalQuadratic, WhiteKernel
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeRegressor

from tests.parity.random_pipelines.tables import pick

BOTH, MOSTLY = [True, False], [True, True, True, False]


def row(kind, **options):
    """Each option lists the values to choose from."""

    def make(random, *inner):
        chosen = {name: pick(random, *values) for name, values in options.items()}
        return kind(*inner, **{name: clone(v) if isinstance(v, BaseEstimator) else v for name, v in chosen.items()})

    return make


CURVES = [np.log1p, np.sqrt, np.square, np.square, np.cbrt, np.abs, np.negative, np.tanh, np.arcsinh, np.log, None]
CURVES += [np.log2, np.log10, np.exp, np.exp2, np.expm1, np.fabs, np.sign, np.floor, np.ceil, np.sin, np.cos, np.arctan]
RARE = {"min_frequency": [None, None, 5, 0.15], "max_categories": [None, None, 3]}

NUMBER_STEPS = [
    row(steps.StandardScaler, with_mean=MOSTLY, with_std=MOSTLY, copy=MOSTLY),
    row(steps.MinMaxScaler, feature_range=[(0, 1), (-1, 2), (0.1, 0.7)], clip=BOTH, copy=MOSTLY),
    row(steps.MaxAbsScaler, clip=BOTH, copy=MOSTLY),
    row(steps.RobustScaler, with_centering=MOSTLY, with_scaling=MOSTLY, unit_variance=BOTH, copy=MOSTLY),
    row(steps.Normalizer, norm=["l1", "l2", "max"], copy=MOSTLY),
    row(steps.PowerTransformer, method=["yeo-johnson", "yeo-johnson", "box-cox"], standardize=MOSTLY, copy=MOSTLY),
    row(steps.FunctionTransformer, func=CURVES, validate=BOTH),
    row(steps.FunctionTransformer, func=CURVES[:4]),
    row(steps.PolynomialFeatures, degree=[2, (2, 2)], interaction_only=BOTH, include_bias=BOTH),
    row(
        steps.SplineTransformer,
        n_knots=[4],
        degree=[2, 3],
        extrapolation=["constant", "linear", "continue", "periodic"],
        include_bias=BOTH,
    ),
    row(decomposition.PCA, n_components=[None, 1, 2], whiten=BOTH, copy=MOSTLY),
    row(decomposition.TruncatedSVD, n_components=[1, 2], random_state=[0]),
    row(feature_selection.SelectKBest, score_func=[feature_selection.f_classif], k=[1, 2, "all"]),
    row(feature_selection.SelectPercentile, percentile=[60]),
    row(feature_selection.VarianceThreshold, threshold=[0, 0.05]),
    row(
        feature_selection.SelectFromModel,
        estimator=[ExtraTreesClassifier(2, random_state=0), DecisionTreeRegressor(random_state=0), Ridge()],
        threshold=[None, "median"],
    ),
    row(steps.QuantileTransformer, n_quantiles=[7, 60], output_distribution=["uniform", "normal"], copy=MOSTLY),
    row(
        steps.KBinsDiscretizer,
        n_bins=[3, 5],
        encode=["onehot", "onehot-dense", "ordinal"],
        strategy=["uniform", "quantile"],
    ),
    row(steps.Binarizer, threshold=[0.0, 0.55, 3.0], copy=MOSTLY),
    row(LinearDiscriminantAnalysis, solver=["svd", "eigen"]),
]

# Each is made for a marker of gaps.
NUMBER_IMPUTERS = [
    row(SimpleImputer, strategy=["mean", "median"], add_indicator=BOTH, copy=MOSTLY),
    row(SimpleImputer, strategy=["mean", "most_frequent", "constant"], keep_empty_features=BOTH),
    row(KNNImputer, n_neighbors=[1, 3], weights=["uniform", "distance"], add_indicator=BOTH),
]

ENCODERS = [
    row(
        steps.OneHotEncoder,
        handle_unknown=["error", "ignore", "infrequent_if_exist", "warn"],
        drop=[None, None, "first", "if_binary"],
        sparse_output=BOTH,
        dtype=[np.float64, np.float64, np.float32, np.int64],
        **RARE,
    ),
    row(steps.OneHotEncoder, handle_unknown=["ignore"], sparse_output=BOTH),
    row(steps.OrdinalEncoder, encoded_missing_value=[-2], **RARE),
    row(
        steps.OrdinalEncoder,
        handle_unknown=["use_encoded_value"],
        unknown_value=[-1, 9],
        encoded_missing_value=[-1, -2],
        **RARE,
    ),
    row(steps.TargetEncoder, smooth=["auto", 2.0], cv=[KFold(5, shuffle=True, random_state=0)]),
]

KERNELS = {"kernel": ["rbf", "rbf", "linear", "poly", "sigmoid"], "gamma": ["scale"], "max_iter": [3000]}
DISTANCES = {
    "weights": ["uniform", "distance"],
    "metric": ["minkowski", "euclidean", "manhattan", "chebyshev", "cosine"],
    "p": [2, 3],
}
NEAREST = {"n_neighbors": [1, 3, 5], "algorithm": ["auto", "brute"], **DISTANCES}
COVARIANCES = [2 * RBF(3) + WhiteKernel(), Matern(2) * RationalQuadratic() + WhiteKernel()]

ESTIMATORS = [
    ("classification", row(svm.SVC, C=[1, 10], break_ties=BOTH, class_weight=[None, "balanced"], **KERNELS)),
    ("classification", row(svm.SVC, probability=[True], random_state=[0], **KERNELS)),
    ("classification", row(svm.NuSVC, **KERNELS)),
    ("classification", row(neighbors.KNeighborsClassifier, **NEAREST)),
    ("classification", row(neighbors.RadiusNeighborsClassifier, radius=[0.77, 9.13], outlier_label=["most_frequent"])),
    ("regression", row(svm.SVR, **KERNELS)),
    ("regression", row(svm.NuSVR, **KERNELS)),
    ("regression", row(neighbors.KNeighborsRegressor, **NEAREST)),
    ("regression", row(neighbors.RadiusNeighborsRegressor, radius=[3.33, 41.7], **DISTANCES)),
    ("regression", row(KernelRidge, kernel=["rbf", "laplacian", "cosine"])),
    ("regression", row(GaussianProcessRegressor, kernel=COVARIANCES, optimizer=[None], normalize_y=BOTH)),
    ("classification", row(LogisticRegression, C=[0.1, 1], fit_intercept=BOTH, max_iter=[30])),
    ("classification", row(RidgeClassifier, alpha=[0.1, 10])),
    ("regression", row(Ridge, alpha=[0.1, 10], fit_intercept=BOTH)),
    ("classification", row(DecisionTreeClassifier, max_depth=[3, None], random_state=[0])),
    ("classification", row(GaussianNB, var_smoothing=[1e-9, 0.01])),
    ("classification", row(BernoulliNB, alpha=[0.1, 1], binarize=[0.0, 0.37])),
    ("regression", row(ExtraTreeRegressor, max_depth=[3, None], random_state=[0])),
    ("novelty", row(svm.OneClassSVM, nu=[0.3, 0.5], **KERNELS)),
]

TARGET_STEPS = [steps.StandardScaler(), steps.MinMaxScaler(), steps.PowerTransformer()]
TARGET_STEPS += [steps.QuantileTransformer(n_quantiles=9, output_distribution="normal")]

# Each goes around the estimator, or around the whole pipeline.
WRAPPERS = [
    ("classification", row(OneVsRestClassifier)),
    ("classification", row(CalibratedClassifierCV, method=["sigmoid", "isotonic"], cv=[2], ensemble=BOTH)),
    ("classification", row(GridSearchCV, param_grid=[{}], cv=[2])),
    ("regression", row(GridSearchCV, param_grid=[{}], cv=[2])),
    ("regression", row(TransformedTargetRegressor, func=[np.log1p], inverse_func=[np.expm1])),
    ("regression", row(TransformedTargetRegressor, transformer=TARGET_STEPS)),
]
