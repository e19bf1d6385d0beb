"""JSON objects: one on each line, or all in one array."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from kernelglass.core.quoting import listed
from kernelglass.errors import UnreadableInputError
from kernelglass.inputs.schema import is_plain
from kernelglass.tables.rows import MOST_COLUMNS, SAMPLE_ROWS, Row

_OPENING = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\[|$))')
_ARRAY = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*\[[\s\0]*[{\]]")
_SPACE = re.compile(r"\s*")
PIECE_CHARACTERS = 1 << 16
_LONGEST_OBJECT = 1 << 24
_ADVICE = 'Give one whole object on each line, such as {"age": 41}, or one array of such objects.'


def looks_like_json(line: str) -> bool:
    return bool(_OPENING.match(line))


def read_json_lines(lines: Iterator[str]) -> tuple[list[str], Iterator[Row]]:
    """The keys of the first objects, and every row. A key left out is a missing value."""
    return _table((number, _parse(line)) for number, line in enumerate(lines, 1) if line.strip())


def opens_array(start: bytes) -> bool:
    return bool(_ARRAY.match(start))


def read_json_array(pieces: Iterator[str]) -> tuple[list[str], Iterator[Row]]:
    """As `read_json_lines`. Objects that share a line count as a line each, so that each row has its own number."""
    return _table((number, _parse(text)) for number, text in _Array(pieces).elements())


class _Array:
    """Holds one element and a piece of text at a time."""

    def __init__(self, pieces: Iterator[str]) -> None:
        self._pieces, self._text, self._at, self._line = pieces, "", 0, 1
        self._decoder = json.JSONDecoder(parse_int=str)

    def elements(self) -> Iterator[tuple[int, str]]:
        number, mark = 0, self._take_mark()
        if self._next_character() == "]":
            mark = self._take_mark()
        while mark != "]":
            self._next_character()
            number = max(self._line, number + 1)
            yield number, self._take(self._element_end(number))
            mark = self._take_mark()
            if mark not in (",", "]"):
                raise UnreadableInputError(f"line {number}: a comma or ] must follow this object. Is the file whole?")
        if self._next_character():
            raise UnreadableInputError(f"line {self._line}: there is more after the array's end. {_ADVICE}")

    def _element_end(self, number: int) -> int:
        while True:
            try:
                return self._decoder.raw_decode(self._text, self._at)[1]
            except json.JSONDecodeError as error:  # it may only be incomplete
                if len(self._text) - self._at > _LONGEST_OBJECT or not self._read_more():
                    raise UnreadableInputError(
                        f"line {number}: this is not valid JSON: {error.msg}. {_ADVICE}"
                    ) from None
            except RecursionError:
                raise UnreadableInputError(f"line {number}: this is nested too deeply. {_ADVICE}") from None

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a long element is parsed only a few times."""
        held, more, size = self._text[self._at :], [], 0
        for piece in self._pieces:
            more.append(piece)
            size += len(piece)
            if size > max(len(held), PIECE_CHARACTERS):
                break
        self._text, self._at = "".join([held, *more]), 0
        return bool(more)

    def _next_character(self) -> str:
        """Passes over white space. Empty at the end of the file."""
        while True:
            space = _SPACE.match(self._text, self._at)
            self._take(space.end() if space else self._at)
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take_mark(self) -> str:
        size = len(self._next_character())
        return self._take(self._at + size)

    def _take(self, end: int) -> str:
        taken, self._at = self._text[self._at : end], end
        self._line += taken.count("\n")
        return taken


def _table(objects: Iterator[tuple[int, dict[str, str] | str]]) -> tuple[list[str], Iterator[Row]]:
    start = list(islice(objects, SAMPLE_ROWS))
    if not start:
        raise UnreadableInputError(f"The array is empty. {_ADVICE}")
    first_line, first = start[0]
    if isinstance(first, str):
        raise UnreadableInputError(f"line {first_line}: {first}")
    keys = dict.fromkeys(key for _, found in start if isinstance(found, dict) for key in found)
    if not 0 < len(keys) <= MOST_COLUMNS:
        raise UnreadableInputError(f"The first objects have {len(keys):,} keys. {_ADVICE}")
    return list(keys), (_row(number, found, keys) for number, found in chain(start, objects))


def _row(line: int, found: dict[str, str] | str, keys: dict[str, None]) -> Row:
    if isinstance(found, str):
        return Row(line, [""] * len(keys), found)
    fault = None
    if new := [key for key in found if key not in keys]:
        fault = f"none of the first {SAMPLE_ROWS} objects has {listed(new)}. Add it to the first, as null."
    return Row(line, [found.get(key, "") for key in keys], fault)


def _parse(line: str) -> dict[str, str] | str:
    """The cells by key, or what is wrong."""
    try:
        # Numbers keep their spelling, so a long id loses no digits.
        found = json.loads(line, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_object)
        if not isinstance(found, dict):
            return f"this is not an object. {_ADVICE}"
        if graphs := [key for key, value in found.items() if isinstance(value, dict) and "nodes" in value]:
            with_numbers = json.loads(line)  # in a graph, 6.0 is not the text "6.0"
            found |= {key: with_numbers[key] for key in graphs}
        cells = {key: _cell(value) for key, value in found.items()}
    except json.JSONDecodeError as error:
        return f"this is not valid JSON at character {error.pos + 1}: {error.msg}. {_ADVICE}"
    except ValueError:
        return "a number has too many digits. Write it as text, in quotes."
    except KeyError as error:
        return f"the key {listed(error.args)} stands twice. Drop one."
    except RecursionError:
        return f"this is nested too deeply. {_ADVICE}"
    if "\\u" in line and not all(map(is_plain, (*cells, *cells.values()))):
        return "a \\u escape is half of a surrogate pair. Write whole characters."
    return cells


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise KeyError(key)
        found[key] = value
    return found


def _cell(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
