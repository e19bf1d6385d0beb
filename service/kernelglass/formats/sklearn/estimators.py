"""The table of scikit-learn estimators, with a module for each family."""

from collections.abc import Callable

import numpy as np

from kernelglass.families.additive.read import ebm, pygam
from kernelglass.families.kernel_regression import read as kernel_regression
from kernelglass.families.knn import read as neighbors
from kernelglass.families.linear import read as linear
from kernelglass.families.smoother import read as smoother
from kernelglass.families.svm import read as svm
from kernelglass.families.tree import read as tree
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.model.estimator import Estimator

# Each gives the estimator, and the training row of each of its examples where the file can say.
ESTIMATORS: dict[str, Callable[[Fitted], tuple[Estimator, np.ndarray | None]]] = {
    **dict.fromkeys(svm.TASKS, svm.map_svm),
    **dict.fromkeys(neighbors.TASKS, neighbors.map_neighbors),
    **dict.fromkeys(tree.TASKS, tree.map_tree),
    kernel_regression.RIDGE: kernel_regression.map_ridge,
    kernel_regression.PROCESS: kernel_regression.map_process,
    smoother.SMOOTHER: smoother.map_smoother,
    **dict.fromkeys(linear.CLASSIFIERS, linear.map_classifier),
    **dict.fromkeys(linear.REGRESSORS, linear.map_regressor),
    **dict.fromkeys(ebm.TASKS, ebm.map_ebm),
    **dict.fromkeys(pygam.MODELS, pygam.map_gam),
}
# Those that encode their own input have one more step before them.
ENTRY_STEPS = {**dict.fromkeys(ebm.TASKS, ebm.entry_step), **dict.fromkeys(pygam.MODELS, pygam.entry_step)}
IMPLIED_CLASSES = {pygam.CLASSIFIER: pygam.CLASSES}
