"""Finding tokens with a regular expression from a model file.

Python's `re` cannot be interrupted, and some patterns take it for ever. The `regex` package can, but it has other
ideas of a letter and a space, so a pattern is first spelled out in a way that leaves it no choice.
"""

import math
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import regex

from kernelglass.core.checkpoints import seconds_allowed
from kernelglass.core.context import CONTEXT

DEFAULT = r"(?u)\b\w\w+\b"
_LONGEST = 2000
_SPAN_SECONDS = 2.0
_BRIEF_SECONDS = 0.01
_MOST_COPIES = 10_000  # compiling writes out a repeated piece as often as it must occur

_WORD = r"[\p{L}\p{N}_]"
_CLASSES = {r"\w": _WORD, r"\W": r"[^\p{L}\p{N}_]", r"\s": r"[\s\x1c-\x1f]", r"\S": r"[^\s\x1c-\x1f]"}
_IN_SET = _CLASSES | {sign: "\\" + sign for sign in "[&|~"}
_OUTSIDE = _CLASSES | {
    r"\b": f"(?:(?<={_WORD})(?!{_WORD})|(?<!{_WORD})(?={_WORD}))",
    r"\B": f"(?:(?<={_WORD})(?={_WORD})|(?<!{_WORD})(?!{_WORD}))",
    "{": r"\{",
}
_ESCAPE = r"\\N\{[^}]*\}|\\."
_PIECE = re.compile(rf"{_ESCAPE}|\[\^?+\]?+(?:\\.|[^\]\\])*+\]|\{{[0-9]*,[0-9]*\}}|\{{[0-9]+\}}|\(\?[-#a-zL]+|.", re.S)
_SET_PIECE = re.compile(rf"{_ESCAPE}|--|.", re.S)

LONG_TEXT = 2**20  # past this many characters, the words of a text would take too much memory all at once

Found = TypeVar("Found")
Finder = Callable[[str, float], Iterable[str]]


def finder(pattern: str) -> Finder:
    """What `re.findall` does, as a function of a text and a `time.monotonic` deadline, at which it raises
    TimeoutError. ValueError says why a pattern cannot be used. The words of a long text come one by one."""
    if pattern == DEFAULT:  # it takes linear time
        default = re.compile(pattern)
        return lambda text, deadline: _found(default, text)
    compiled = _compiled(pattern)

    def find(text: str, deadline: float) -> Iterable[str]:
        seconds = min(max(deadline - time.monotonic(), 1e-6), seconds_allowed())
        search = partial(_found, compiled, text)
        return _within(seconds, search) if len(text) <= LONG_TEXT else search(timeout=seconds)

    return find


def spans(pattern: str, text: str) -> list[tuple[int, int]]:
    """Where the tokens start and end. There are none if the pattern takes too long."""
    if pattern == DEFAULT:
        return [match.span() for match in re.finditer(pattern, text)]
    compiled = _compiled(pattern)

    def search(timeout: float) -> list[tuple[int, int]]:
        return [match.span(compiled.groups) for match in compiled.finditer(text, timeout=timeout)]

    try:
        return _within(min(_SPAN_SECONDS, seconds_allowed()), search)
    except TimeoutError:
        return []


def _within(seconds: float, search: Callable[..., Found]) -> Found:
    """A search has no checkpoints, so one that is not done at once starts again where it holds up no other request."""
    with suppress(TimeoutError):
        return search(timeout=min(seconds, _BRIEF_SECONDS))
    return CONTEXT.get().connection.run_in_thread(partial(search, timeout=seconds))


def _compiled(pattern: str) -> Any:
    if len(pattern) > _LONGEST:
        raise ValueError(f"is longer than {_LONGEST} characters")
    try:
        if re.compile(pattern).groups > 1:
            raise ValueError("has several capturing groups")
        pieces = _PIECE.findall(pattern)
        if _copies(pieces) > _MOST_COPIES:
            raise ValueError("repeats too much")
        return regex.compile("(?V1)(?-f)" + "".join(map(_spelled_out, pieces)))
    except (re.error, regex.error, RecursionError, OverflowError):
        raise ValueError("is no valid regular expression") from None


def _found(compiled: Any, text: str, **timeout: float) -> Iterable[str]:
    if len(text) <= LONG_TEXT:
        return compiled.findall(text, **timeout)
    return (match[compiled.groups] or "" for match in compiled.finditer(text, **timeout))


def _copies(pieces: list[str]) -> int:
    """An upper bound, which takes all repeated groups to be nested."""
    groups, single = [], 1
    for before, piece in zip(["", *pieces], pieces, strict=False):
        least = int(piece[1:-1].partition(",")[0] or 0) if piece[0] == "{" and piece != "{" else int(piece == "+")
        if before == ")":
            groups.append(least + 1)
        else:
            single = max(single, least)
    return math.prod(groups) * single


def _spelled_out(piece: str) -> str:
    if piece.startswith("(?") and not set(piece[2:]) <= set("uism-"):
        raise ValueError("has a comment, or a flag other than u, i, s and m")
    if piece[0] != "[":
        return _OUTSIDE.get(piece, piece)
    inside = _SET_PIECE.findall(piece[1:])
    if "--" in inside:
        raise ValueError('has "--" in a character set')
    return "[" + "".join(_IN_SET.get(each, each) for each in inside)
