"""Steps that turn a text into a sparse vector of its terms."""

import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, filterfalse, islice, tee

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import Matrix, Vector, blocks, dense, with_entries
from kernelglass.core.checkpoints import checkpoint
from kernelglass.core.parts import part, require
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps import token_pattern
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.strings import Strings

ANALYZERS = ("word", "char", "char_wb")
ACCENT_RULES = (None, "ascii", "unicode")
LONGEST_NGRAM = 64
_TERMS_AT_A_TIME = 2**16
_SPACES = re.compile(r"\s{2,}")
# What a batch's texts may take together, in seconds: many times what a sound token pattern needs.
_GRACE, _PER_TEXT, _PER_CHARACTER = 2.0, 1e-3, 1e-5


@part("count_terms")
class CountTerms(Step):
    """Its one input column holds positions in the batch's texts."""

    feature: str  # to name in messages
    terms: Strings
    analyzer: str
    shortest: int  # n-gram
    longest: int
    lowercase: bool
    strip_accents: str | None
    pattern: str  # of a word
    stop_words: Strings
    binary: bool

    def check(self) -> None:
        require(self.analyzer in ANALYZERS and self.strip_accents in ACCENT_RULES, "unknown way of reading text")
        require(1 <= self.shortest <= self.longest <= LONGEST_NGRAM, "the n-gram range is wrong")
        require(len(self._columns) == len(self.terms) > 0, "the vocabulary is empty or repeats a term")
        try:
            _ = self._find_words
        except ValueError as error:
            require(False, f"the token pattern {error}")

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {term: column for column, term in enumerate(self.terms)}

    @cached_property
    def _stop_words(self) -> frozenset[str]:
        return frozenset(self.stop_words)

    @cached_property
    def _find_words(self) -> token_pattern.Finder:
        return token_pattern.finder(self.pattern)

    def apply(self, values: Matrix, batch: Batch) -> csr_array:
        texts = [batch.texts[int(position)] for position in dense(values)[:, 0].tolist()]
        column_of, columns, counts, edges = self._columns.get, list[int | None](), list[int](), [0]
        patience = _GRACE  # which only finding words uses up, and not a wait at a checkpoint
        for row, text in enumerate(texts):
            checkpoint()
            cleaned, began = self.cleaned(text), time.monotonic()
            patience += _PER_TEXT + _PER_CHARACTER * len(text)
            try:
                terms = self._ngrams(cleaned, began + patience)
                patience -= time.monotonic() - began
                found = _counted(map(column_of, terms), len(text) * (self.longest - self.shortest + 1))
            except TimeoutError:
                checkpoint()
                message = "the model's token_pattern takes too long on this text. Shorten it, or fit a simpler pattern."
                batch.refuse(self.feature, np.arange(len(texts)) == row, message)
            del found[None]
            columns += found
            counts += found.values()
            edges.append(len(columns))
        stored = np.ones(len(counts)) if self.binary else np.array(counts, dtype=float)
        matrix = csr_array((stored, np.array(columns, dtype=np.int32), edges), shape=(len(texts), len(self.terms)))
        matrix.sort_indices()
        batch.term_counts[self] = matrix
        return matrix

    def knows(self, term: str) -> bool:
        return term in self._columns

    def skips(self, word: str) -> bool:
        return word in self._stop_words

    def cleaned(self, text: str) -> str:
        text = text.lower() if self.lowercase else text
        if self.strip_accents is None or text.isascii():
            return text
        # Normalizing looks beyond one character only to reorder accents, and those are dropped.
        return "".join([self._without_accents(text[block]) for block in blocks(len(text), 1, _TERMS_AT_A_TIME)])

    def _without_accents(self, text: str) -> str:
        letters = unicodedata.normalize("NFKD", text)
        if self.strip_accents == "ascii":
            return "".join(filter(str.isascii, letters))
        return "".join(letter for letter in letters if not unicodedata.combining(letter))

    def _ngrams(self, text: str, deadline: float) -> Iterable[str]:
        sizes = range(self.shortest, self.longest + 1)
        if self.analyzer != "word":
            return self._character_ngrams(text, sizes)
        if len(text) > token_pattern.LONG_TEXT:
            return chain.from_iterable(_runs(self._words(text, deadline), size) for size in sizes)
        words = list(self._words(text, deadline))
        return chain.from_iterable(
            words if size == 1 else map(" ".join, zip(*(words[start:] for start in range(size)), strict=False))
            for size in sizes
        )

    def _words(self, text: str, deadline: float) -> Iterable[str]:
        words = self._find_words(text, deadline)
        return filterfalse(self._stop_words.__contains__, words) if self._stop_words else words

    def _character_ngrams(self, text: str, sizes: range) -> Iterator[str]:
        if self.analyzer == "char":
            text = _SPACES.sub(" ", text)
            yield from (text[at : at + size] for size in sizes for at in range(len(text) - size + 1))
        else:
            for word in map(" {} ".format, text.split()):
                # A word shorter than every n-gram counts once, whole.
                for size in range(min(self.shortest, len(word)), min(self.longest, len(word)) + 1):
                    yield from (word[at : at + size] for at in range(len(word) - size + 1))


def _runs(words: Iterable[str], size: int) -> Iterable[str]:
    """The n-grams of words that come one by one."""
    shifted = (islice(copy, start, None) for start, copy in enumerate(tee(words, size)))
    return words if size == 1 else map(" ".join, zip(*shifted, strict=False))


def _counted(columns: Iterator[int | None], about: int) -> Counter[int | None]:
    """`about` is roughly how many there are."""
    if about <= _TERMS_AT_A_TIME:
        return Counter(columns)
    found = Counter[int | None]()
    while some := list(islice(columns, _TERMS_AT_A_TIME)):
        checkpoint()
        found.update(some)
    return found


@part("weigh_terms")
class WeighTerms(Step):
    """Each count that is not 0, or 1 + its logarithm if `sublinear`, times its term's weight."""

    weights: Vector | None  # infinite for a listed term that no training text had, unless they were smoothed
    sublinear: bool

    def check(self) -> None:
        require(self.weights is None or self.weights.ndim == 1, "the terms' weights are no vector")

    def apply(self, values: Matrix, batch: Batch) -> Matrix:
        counts = csr_array(values)
        stored = np.log(counts.data) + 1 if self.sublinear else counts.data
        return with_entries(counts, stored if self.weights is None else stored * self.weights[counts.indices])
