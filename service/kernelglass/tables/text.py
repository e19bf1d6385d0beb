"""The lines of text in a stream of bytes."""

import io
import json
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import chain

from kernelglass.core.charsets import Reading, current_reading
from kernelglass.errors import UnreadableInputError
from kernelglass.tables.code_pages import NAME_IT, WESTERN, choose_code_page
from kernelglass.tables.stream import PeekedStream

_OTHER_FORMATS = {b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password", b"%PDF-": "a PDF file"}
_ADVICE = "Save it as CSV, .xlsx or JSON Lines."
_WESTERN_LABELS = ("ascii", "iso8859-1", "cp1252")  # HTTP clients put these on any text, and mean Windows-1252 or UTF-8
_WORD = re.compile(rb"[A-Za-z\x80-\xff]+")
_MOST_WORDS, _LONGEST_WORD = 500, 200
_SPOOLED_BYTES = 1 << 20


def read_lines(source: PeekedStream, longest: int = -1) -> Iterator[str]:
    """The lines, each with its own line end. One of more than `longest` characters comes in pieces."""
    for signature, what in _OTHER_FORMATS.items():
        if source.start.startswith(signature):
            raise UnreadableInputError(f"The data is {what}. {_ADVICE}")
    reading = current_reading()
    encoding: str = json.detect_encoding(source.start)  # by a byte order mark, or the zeros of UTF-16
    if encoding == "utf-8" and reading.encoding not in (None, *_WESTERN_LABELS):
        encoding = reading.encoding or encoding
    errors = "strict" if encoding.startswith(("utf-16", "utf-32")) else "surrogateescape"
    lines = _split(io.TextIOWrapper(io.BufferedReader(source), encoding, errors, newline=""), longest)
    if encoding == "utf-8" and reading.encoding is None:
        lines = _utf8_or_code_page(lines, reading, longest)
    elif encoding == "utf-8" and reading.encoding in _WESTERN_LABELS:
        lines = (line if _is_decoded(line) else _bytes(line).decode(WESTERN, errors) for line in lines)
        encoding = WESTERN
    number, name = 0, encoding.removesuffix("-sig")
    try:
        for number, line in enumerate(lines, 1):
            if "\0" in line:
                raise UnreadableInputError(f"line {number}: this is binary data and no text. {_ADVICE}")
            if not line.isascii() and not _is_decoded(line):
                raise UnreadableInputError(f"line {number}: this is not valid {name}. {NAME_IT}")
            if line != "\x1a":  # with which `copy` on Windows ends a file
                yield line
    except UnicodeError:
        raise UnreadableInputError(f"The data from line {number + 1} on is not valid {name}. {NAME_IT}") from None


def _split(text: io.TextIOBase, longest: int) -> Iterator[str]:
    return iter(text) if longest < 0 else iter(partial(text.readline, longest), "")


def _utf8_or_code_page(lines: Iterator[str], reading: Reading, longest: int) -> Iterator[str]:
    """UTF-8 streams through. From the first line that is not, the rest is set aside, so that all of it has a say."""
    in_utf8 = 0
    for number, line in enumerate(lines, 1):
        if line.isascii():
            yield line
        elif _is_decoded(line):
            in_utf8 += 1
            yield line
        elif "\0" in line:
            yield line  # to be refused as binary
        elif in_utf8:
            raise _mixed(number)
        else:
            yield from _in_code_page(chain([line], lines), number, reading, longest)


def _in_code_page(lines: Iterator[str], first: int, reading: Reading, longest: int) -> Iterator[str]:
    words: dict[bytes, None] = {}
    in_utf8 = others = 0
    seen = bytes(range(128))
    with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as rest:
        for line in lines:
            data = _bytes(line)
            rest.write(data)
            if line.isascii():
                continue
            if _is_decoded(line):
                in_utf8 += 1
            else:
                others += 1
            # Once there are enough words, only one with a new letter adds anything.
            if len(words) < _MOST_WORDS or data.translate(None, seen):
                for word in _WORD.findall(data):
                    new = word.translate(None, seen)
                    if new or (len(words) < _MOST_WORDS and not word.isascii()):
                        words[word[:_LONGEST_WORD]] = None
                        seen += bytes(set(new))
        if 20 * in_utf8 > others:  # a few lines are valid UTF-8 by chance
            raise _mixed(first)
        encoding, example = choose_code_page(list(words), first)
        if reading.report:
            reading.report(f"The data is not Unicode, and was read as {encoding}, which gives {example}.")
        rest.seek(0)
        yield from _split(io.TextIOWrapper(rest, encoding, "surrogateescape", newline=""), longest)


def _mixed(line: int) -> UnreadableInputError:
    return UnreadableInputError(f"line {line}: this is not UTF-8, though other lines are. {NAME_IT}")


def _bytes(line: str) -> bytes:
    return line.encode("utf-8", "surrogateescape")


def _is_decoded(line: str) -> bool:
    """A byte that did not fit the encoding stands in the line as a lone surrogate."""
    try:
        line.encode()
    except UnicodeError:
        return False
    return True
