"""One JSON object on each line."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from kernelglass.errors import UnreadableInputError
from kernelglass.features.notes import listed
from kernelglass.features.schema import is_plain
from kernelglass.tables.records import MOST_COLUMNS, SAMPLE_ROWS, Row

_OPENING = re.compile(r'\s*(\{\s*("|\}|$)|\[\s*(\{|\[|$))')
_ADVICE = 'JSON Lines has one whole object on each line, such as {"age": 41}.'


def looks_like_json(line: str) -> bool:
    return bool(_OPENING.match(line))


def read_json_lines(lines: Iterator[str]) -> tuple[list[str], Iterator[Row]]:
    """The keys of the first objects, and every row. A key left out is a missing value."""
    objects = ((number, _parse(line)) for number, line in enumerate(lines, 1) if line.strip())
    start = list(islice(objects, SAMPLE_ROWS))
    if isinstance(start[0][1], str):
        raise UnreadableInputError(f"line {start[0][0]}: {start[0][1]}")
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
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
