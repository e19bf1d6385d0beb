"""The range file that `svm-scale -s` writes."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kernelglass.core.quoting import clipped
from kernelglass.errors import ModelFileError
from kernelglass.formats.libsvm.lines import Lines

RANGE_ENDING = ".range"
RANGE_START = re.compile(rb"[xy]\r?\n[-+.\de]+ [-+.\de]+\r?\n")


@dataclass(frozen=True)
class Ranges:
    """Each scaled value is value * scale + shift."""

    scales: np.ndarray  # from index 1; 0 for a feature that the file leaves out, as svm-scale drops those
    shifts: np.ndarray
    target: tuple[float, float] | None  # the scale and shift of y


def read_ranges(path: Path) -> Ranges:
    title = f"the range file {clipped(path.name)}"
    try:
        with path.open("rb") as stream:
            return _parse(Lines(stream, title))
    except OSError as error:
        raise ModelFileError(f"{title} cannot be read: {error.strerror}.") from error


def _parse(lines: Lines) -> Ranges:
    section, target = lines.required(), None
    if section == b"y":
        bounds = _pair(lines)
        target = _line_through(lines, _pair(lines), bounds)
        section = lines.required()
    if section != b"x":
        raise lines.damaged('expected "x", as svm-scale -s writes it')
    bounds, last = _pair(lines), 0
    mappings: dict[int, tuple[float, float]] = {}
    for line in iter(lines.next, None):
        if line:
            numbers = lines.numbers(line.split(), 3)
            lines.check_indices(numbers[:1], least=last + 1)
            last, low, high = int(numbers[0]), float(numbers[1]), float(numbers[2])
            mappings[last - 1] = (0.0, 0.0) if low == high else _line_through(lines, (low, high), bounds)
    if not mappings:
        raise lines.cut_short()
    table = np.zeros((last, 2))
    table[list(mappings)] = list(mappings.values())
    return Ranges(table[:, 0].copy(), table[:, 1].copy(), target)


def _pair(lines: Lines) -> tuple[float, float]:
    low, high = lines.numbers(lines.required().split(), 2).tolist()
    return low, high


def _line_through(lines: Lines, seen: tuple[float, float], bounds: tuple[float, float]) -> tuple[float, float]:
    if not (seen[0] < seen[1] and bounds[0] < bounds[1]):
        raise lines.damaged("a range's lower end is not below its upper end")
    scale = (bounds[1] - bounds[0]) / (seen[1] - seen[0])
    shift = bounds[0] - seen[0] * scale
    if not (0 < scale < np.inf and np.isfinite(shift)):
        raise lines.damaged("a range is too wide or too narrow to compute with")
    return scale, shift
