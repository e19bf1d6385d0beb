"""Follows where scikit-learn's own data was a sparse matrix, since QuantileTransformer skips the zeros of one."""

from typing import NoReturn

from scipy.sparse import issparse

from kernelglass.formats.sklearn.fitted import Fitted

_ALWAYS_DENSE = ("PCA", "TruncatedSVD", "OrdinalEncoder", "TargetEncoder")


class Sparsity:
    def __init__(self) -> None:
        self.sparse = False  # what the next step gets, if the model's input was dense
        self._relying: Fitted | None = None  # a step that was read on that assumption

    def needs_dense(self, step: Fitted) -> None:
        if self.sparse:
            _refuse(step)
        self._relying = step

    def passed(self, step: Fitted) -> None:
        if step.title in ("CountVectorizer", "TfidfVectorizer", "TfidfTransformer"):
            self.sparse = True
        elif step.title in ("OneHotEncoder", "SplineTransformer"):
            self.sparse = bool(step.get("sparse_output", step.get("sparse")))
        elif step.title == "KBinsDiscretizer":
            self.sparse = step.get("encode") == "onehot"
        elif step.title == "ColumnTransformer":
            self.sparse = bool(step.get("sparse_output_"))
        elif step.title in _ALWAYS_DENSE:
            self.sparse = False

    def reached(self, estimator: Fitted) -> None:
        """Sparse rows that no step made so were sparse from the start."""
        if (
            self._relying
            and not self.sparse
            and (estimator.get("_sparse") or issparse(estimator.get("_fit_X", estimator.get("X_fit_"))))
        ):
            _refuse(self._relying)
        self.sparse, self._relying = False, None


def _refuse(step: Fitted) -> NoReturn:
    advice = 'Give it dense data, or use output_distribution="uniform" on numbers that are not negative.'
    step.refuse("sparse input, whose zeros it passes over,", advice)
