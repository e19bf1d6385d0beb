"""Where a vectorizer's terms stand in a text as it was written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kernelglass.inputs.steps import token_pattern
from kernelglass.inputs.steps.text import CountTerms

_CHARACTER = re.compile(r"(\s{2,})|.", re.S)  # a run of spaces is read as one
_UNSPACED = re.compile(r"\S+")


class Place(NamedTuple):
    start: int
    end: int
    term: str


def places(step: CountTerms, text: str) -> Iterator[Place]:
    """Each term that the step counts, in the order in which they start."""
    cleaned = step.cleaned(text)
    # Lower-casing and stripping accents can make several characters of one, or none.
    origins = [at for at, character in enumerate(text) for _ in step.cleaned(character)] + [len(text)]
    for start, end, term in _ngrams(step, cleaned):
        if start < end and step.knows(term):
            yield Place(origins[start], origins[end - 1] + 1, term)


def _ngrams(step: CountTerms, text: str) -> Iterator[Place]:
    if step.analyzer == "word":
        tokens = [Place(start, end, text[start:end]) for start, end in token_pattern.spans(step.pattern, text)]
        yield from _runs([each for each in tokens if not step.skips(each.term)], " ", step.shortest, step.longest)
    elif step.analyzer == "char":
        characters = [Place(*match.span(), " " if match[1] else match[0]) for match in _CHARACTER.finditer(text)]
        yield from _runs(characters, "", step.shortest, step.longest)
    else:
        for match in _UNSPACED.finditer(text):
            start, end = match.span()
            letters = [Place(at, at + 1, text[at]) for at in range(start, end)]
            padded = [Place(start, start, " "), *letters, Place(end, end, " ")]
            yield from _runs(padded, "", min(step.shortest, len(padded)), step.longest)


def _runs(pieces: list[Place], joiner: str, shortest: int, longest: int) -> Iterator[Place]:
    for first in range(len(pieces)):
        for size in range(shortest, min(longest, len(pieces) - first) + 1):
            run = pieces[first : first + size]
            yield Place(run[0].start, run[-1].end, joiner.join(piece.term for piece in run))
