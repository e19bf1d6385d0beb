"""Models that are refused on purpose, since their computation is too long to be an explanation."""

import re

from kernelglass.formats.sklearn.fitted import Fitted

FOREST, BOOSTED, NETWORK = "an ensemble of many models", "a boosted ensemble", "a neural network"
_CLASSES = {
    FOREST: r"sklearn\.ensemble\._(forest|iforest|bagging)\..*|imblearn\.ensemble\._(forest|bagging)\..*"
    r"|xgboost\..*XGBRF.*",
    BOOSTED: r"sklearn\.ensemble\._(gb|hist_gradient_boosting|weight_boosting)\..*|(xgboost|lightgbm|catboost)\..*"
    r"|imblearn\.ensemble\._(weight_boosting|easy_ensemble)\..*",
    NETWORK: r"sklearn\.neural_network\..*|(keras|tf_keras|tensorflow|scikeras|torch|skorch|pytorch_tabnet)\..*",
}
_REASONS = {
    FOREST: "A forest's answer is an average over tens or hundreds of trees",
    BOOSTED: "Its answer is a sum over hundreds of trees, each correcting the ones before",
    NETWORK: "Its answer passes through layers of weights that mean nothing one by one",
}


def why_opaque(kind: str) -> str:
    return (
        f"{_REASONS[kind]}, so nobody could follow its working, and kernelglass serves only models whose working is "
        "the explanation. Fit a single tree, an additive model or another of those in docs/models.md."
    )


def refuse_opaque(fitted: Fitted) -> None:
    for kind, classes in _CLASSES.items():
        # A user's own torch module has any name, but always these attributes.
        is_module = kind == NETWORK and all(isinstance(fitted.get(name), dict) for name in ("_modules", "_parameters"))
        if is_module or re.fullmatch(classes, fitted.class_name):
            fitted.refuse(kind, why_opaque(kind))
