"""One folder for each family of models. Importing this makes all their parts storable."""

from kernelglass.explain.family import Family
from kernelglass.families.additive import AdditiveFamily, LinearFamily
from kernelglass.families.kernel_regression import KernelRegressionFamily
from kernelglass.families.neighbors import NeighborsFamily
from kernelglass.families.smoother import SmootherFamily
from kernelglass.families.svm import SvmFamily
from kernelglass.families.tree import TreeFamily

FAMILIES: dict[str, Family] = {
    "svm": SvmFamily(),
    "knn": NeighborsFamily(),
    "kernel_regression": KernelRegressionFamily(),
    "smoother": SmootherFamily(),
    "linear": LinearFamily(),
    "tree": TreeFamily(),
    "additive": AdditiveFamily(),
}
