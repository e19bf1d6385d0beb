"""What `kernelglass train --kind smoother` takes."""

from kernelglass.offline.training.kind import Kind

KIND = Kind(
    name="smoother",
    title="a smoother",
    tasks=("regression",),
    options=("bandwidth", "local_linear"),
    searched=("bandwidth",),
)
