"""How many threads the numerical libraries may start."""

import os


def use_one_blas_thread() -> None:
    """Workers already fill the cores. BLAS reads these once, when it loads, so call this before importing NumPy."""
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM"):
        os.environ.setdefault(f"{library}_THREADS", "1")
