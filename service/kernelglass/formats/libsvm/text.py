"""What `svm-train` writes: a header, then a line for each support vector."""

import re
from array import array
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from scipy.sparse import csr_array

from kernelglass.errors import UnsupportedModelError
from kernelglass.formats.libsvm.lines import Lines, shown
from kernelglass.numerics.kernels import Gaussian, Kernel, Linear, Polynomial, Sigmoid

TASKS = {
    "c_svc": "classification",
    "nu_svc": "classification",
    "epsilon_svr": "regression",
    "nu_svr": "regression",
    "one_class": "novelty",
}
_WORDS = ("svm_type", "kernel_type")
_WHOLE_NUMBERS = ("degree", "nr_class", "total_sv", "label", "nr_sv")
_NUMBERS = ("gamma", "coef0", "rho", "probA", "probB", "prob_density_marks")
_ENTRIES = re.compile(rb"(?:[0-9]++:[^\s:]++\s*+)*+")


class Header:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._words: dict[str, list[bytes]] = {}
        self._numbers: dict[str, np.ndarray] = {}
        for line in iter(lines.required, b"SV"):
            first, *words = line.split() or [b""]
            key = first.decode(errors="replace")
            if key in self._words or key not in (*_WORDS, *_WHOLE_NUMBERS, *_NUMBERS):
                raise lines.damaged(f"{shown([first])} is repeated, or is no part of a model's header")
            self._words[key] = words
            if key not in _WORDS:
                numbers = self._numbers[key] = lines.numbers(words)
                if key in _WHOLE_NUMBERS and ((numbers != np.floor(numbers)) | (np.abs(numbers) > 2**31)).any():
                    raise lines.damaged(f"{key} takes whole numbers of 32 bits")

    def __contains__(self, key: str) -> bool:
        return key in self._words

    def word(self, key: str) -> str:
        self._expect(key, 1)
        return self._words[key][0].decode(errors="replace")

    def numbers(self, key: str, count: int) -> np.ndarray:
        self._expect(key, count)
        return self._numbers[key].astype(np.int64) if key in _WHOLE_NUMBERS else self._numbers[key]

    def number(self, key: str) -> float:
        return float(self.numbers(key, 1)[0])

    def shown(self, key: str) -> str:
        return f"{key} {shown(self._words[key])}"

    def _expect(self, key: str, count: int) -> None:
        if key not in self._words or len(self._words[key]) != count:
            raise self._lines.damaged(f"the header should have had {key} with {count:,} value{'s' * (count != 1)}")


@dataclass(frozen=True)
class TextModel:
    """What a LIBSVM file holds, in its own order and signs."""

    header: Header
    task: str
    kernel: Kernel
    coefficients: np.ndarray  # a row for each rival, a column for each vector
    vectors: csr_array  # its columns are the file's indices, from 0


def read_text_model(stream: BinaryIO) -> TextModel:
    lines = Lines(stream, "the LIBSVM model")
    header = Header(lines)
    task = TASKS.get(header.word("svm_type"))
    if task is None:
        raise UnsupportedModelError(f"{header.shown('svm_type')} is not supported. Use one of {', '.join(TASKS)}.")
    kernel = _kernel(header)
    rivals = int(header.number("nr_class")) - 1
    count = int(header.number("total_sv"))
    if rivals == 0 and task == "classification":
        raise UnsupportedModelError("a LIBSVM classifier of a single class is not supported. Train on two or more.")
    if rivals < 1 or count < 0 or (rivals > 1 and task != "classification"):
        raise lines.damaged("nr_class or total_sv is impossible")
    header.numbers("rho", rivals * (rivals + 1) // 2)
    coefficients, indices, values, starts = array("d"), array("i"), array("d"), [0]
    for _ in range(count):
        words = lines.required().split(None, rivals)
        coefficients.frombytes(lines.numbers(words[:rivals], rivals).tobytes())
        entries = b"".join(words[rivals:])
        if not _ENTRIES.fullmatch(entries):
            raise lines.damaged("a vector's entries should each be index:value")
        numbers = lines.numbers(entries.replace(b":", b" ").split())
        lines.check_indices(numbers[::2], least=0)
        indices.frombytes(numbers[::2].astype(np.intc).tobytes())
        values.frombytes(numbers[1::2].tobytes())
        starts.append(len(values))
    if any(iter(lines.next, None)):
        raise lines.damaged(f"there are more vectors than the {count:,} of total_sv")
    columns = np.asarray(indices)
    vectors = csr_array((np.asarray(values), columns, starts), shape=(count, int(columns.max(initial=0)) + 1))
    return TextModel(header, task, kernel, np.asarray(coefficients).reshape(count, rivals).T, vectors)


def _kernel(header: Header) -> Kernel:
    match header.word("kernel_type"):
        case "linear":
            return Linear()
        case "polynomial":
            return Polynomial(header.number("gamma"), header.number("coef0"), int(header.number("degree")))
        case "rbf":
            return Gaussian(header.number("gamma"))
        case "sigmoid":
            return Sigmoid(header.number("gamma"), header.number("coef0"))
    raise UnsupportedModelError(
        f"{header.shown('kernel_type')} is not supported. Train with -t 0, 1, 2 or 3, whose files hold the vectors."
    )
