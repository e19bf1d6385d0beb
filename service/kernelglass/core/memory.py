"""Saying that memory ran out, which is no fault of a model or of its data."""

from collections.abc import Iterator
from contextlib import contextmanager

from kernelglass.errors import OutOfMemoryError


@contextmanager
def reporting_lack_of_memory() -> Iterator[None]:
    try:
        yield
    except OutOfMemoryError:
        raise
    except MemoryError as error:
        detail = f" ({error!s:.150})" if str(error) else ""
        raise OutOfMemoryError(
            f"this process ran out of memory{detail}. Give it more, or use fewer rows or columns. "
            "A nearest-neighbour model takes half as much if it is fitted on float32."
        ) from error
