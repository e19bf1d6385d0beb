"""The subsequence kernel's features for a small alphabet: the weight of every word in a string, in one pass over it.

A word's number is its letters in base `size`, with the first letter as the lowest digit.
"""

from collections.abc import Iterator

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked


def features(digits: Dense, size: int, length: int, decay: float) -> Dense:
    """`digits` has a column for each string. The digit 0, for padding or a foreign letter, is in no word."""
    *_, last = _pass(digits, size, length, decay)
    return last[-1] * decay


def _pass(digits: Dense, size: int, length: int, decay: float) -> Iterator[list[Dense]]:
    """Before each letter and after the last, the weights so far of the words of 0 to `length` letters, in place."""
    strings = np.arange(digits.shape[1])
    by_last_letter = [np.zeros((len(strings), size + 1, size**shorter)) for shorter in range(length)]
    words = [
        np.ones((len(strings), 1)),
        *(each.reshape(len(strings), -1)[:, each.shape[2] :] for each in by_last_letter),
    ]
    for letters in checked(digits):
        yield words
        for shorter in reversed(range(length)):
            by_last_letter[shorter][strings, letters] += words[shorter]
        for unfinished in by_last_letter[:-1]:
            unfinished *= decay
    yield words


def letter_shares(digits: Vector, worth: Vector, size: int, length: int, decay: float) -> Vector:
    """What each letter adds to `features @ worth`: the pass, and then its steps backwards."""
    before = [[each[0].copy() for each in words[:-1]] for words in _pass(digits[:, None], size, length, decay)]
    # What a word of 1, 2, ... letters that reaches this far goes on to be worth.
    onward = [*(np.zeros(size**taken) for taken in range(1, length)), worth * decay]
    shares = np.zeros(len(digits))
    for at in checked(reversed(range(len(digits)))):
        for unfinished in onward[:-1]:
            unfinished *= decay
        if digits[at]:
            for shorter in range(length):
                through = onward[shorter].reshape(size, -1)[digits[at] - 1]
                shares[at] += through @ before[at][shorter]
                if shorter:
                    onward[shorter - 1] += through
    return shares / length
