from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.kernel_ridge import KernelRidge

ESTIMATORS = {
    "kernel-ridge": KernelRidge(kernel="rbf"),
    "process": GaussianProcessRegressor(2 * Matern() + WhiteKernel(0.1), optimizer=None, normalize_y=True),
}
