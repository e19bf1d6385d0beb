from kernelglass.families.smoother.train import KernelSmoother

ESTIMATORS = {
    "smoother": KernelSmoother(1.0, local_linear=True),
}
