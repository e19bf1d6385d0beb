"""Scoring and explaining a data file, on this machine's cores or on a Dask cluster."""

from kernelglass.errors import KernelglassError


class BatchError(KernelglassError):
    """A run that cannot go on. Each argument is one line of the message."""
