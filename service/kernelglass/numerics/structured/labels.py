"""The labels of nodes, and exact numbers for labels and for what is built from them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count, pairwise, repeat

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.core.parts import part

LONGEST_LABEL = 200
LONGEST_PATTERN = 300

Key = str | bytes


def label_complaint(label: str) -> str | None:
    if len(label) > LONGEST_LABEL:
        return f"a label of {len(label):,} characters (the limit is {LONGEST_LABEL})"
    try:
        label.encode()
    except UnicodeEncodeError:
        return "a label with half of a surrogate pair"
    return None


def shortened(pattern: str) -> str:
    return pattern if len(pattern) <= LONGEST_PATTERN else pattern[: LONGEST_PATTERN - 1] + "…"


@part("structured_lexicon")
class Lexicon:
    """Keys in the order of their numbers. They are kept whole, not hashed, so no two can be taken for one."""

    joined: Vector
    edges: Vector
    is_text: Vector

    @classmethod
    def of(cls, keys: Sequence[Key]) -> "Lexicon":
        encoded = [key.encode() if isinstance(key, str) else key for key in keys]
        is_text = np.array([isinstance(key, str) for key in keys], bool)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]), is_text)

    def __len__(self) -> int:
        return len(self.is_text)

    @cached_property
    def numbers(self) -> dict[Key, int]:
        joined = self.joined.tobytes()
        keys = zip((joined[a:b] for a, b in pairwise(self.edges.tolist())), self.is_text.tolist(), strict=True)
        return {key.decode() if is_text else key: number for number, (key, is_text) in enumerate(keys)}


class Numberer:
    """Gives known keys their numbers, and each other key a higher one of its own, since it counts in the norm."""

    def __init__(self, known: dict[Key, int]) -> None:
        self._known = known
        self.unseen: dict[Key, int] = defaultdict(count(len(known)).__next__)

    def one(self, key: Key) -> int:
        number = self._known.get(key)
        return self.unseen[key] if number is None else number

    def many(self, keys: Sequence[Key]) -> Vector:
        numbers = np.fromiter(map(self._known.get, keys, repeat(-1)), np.int64, len(keys))
        missing = (numbers < 0).nonzero()[0]
        if len(missing):
            numbers[missing] = list(map(self.unseen.__getitem__, map(keys.__getitem__, missing.tolist())))
        return numbers
