"""The lock file of the stored format. `python -m tests.frozen.lock` adds what is new, and changes nothing else."""

import json
import sys
from copy import deepcopy
from pathlib import Path

from tests.frozen.stored_parts import storable_parts

LOCK = Path(__file__).with_name("format.lock.json")


def read_lock():
    return json.loads(LOCK.read_bytes())


def is_same(one, other):
    """As JSON, where true, 1 and 1.0 all differ."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


def breaks(lock, parts):
    """Why today's parts could not read the artifacts of an earlier release."""
    found = [f"the tag {tag} is gone" for tag in lock if tag not in parts]
    for tag in sorted(lock.keys() & parts.keys()):
        for name in sorted(lock[tag].keys() | parts[tag].keys()):
            if complaint := _field_break(lock[tag].get(name), parts[tag].get(name)):
                found.append(f"{tag}.{name} {complaint}")
    return found


def _field_break(locked, field):
    if field is None:
        return "is gone"
    if locked is None:
        return None if field.get("later") else "is new in a locked part, so declare it with later(default)"
    if locked.get("later") and not field.get("later"):
        return "must stay later(default)"
    if "default" in locked and not ("default" in field and is_same(locked["default"], field["default"])):
        return f"must keep the default {json.dumps(locked['default'])}"
    lost = [each for each in locked["types"] if not _takes(field["types"], each)]
    return f"no longer takes {', '.join(lost)}" if lost else None


def _takes(types, stored):
    """Whether one of `types` is `stored` or wider: "str" takes "str 'sum'", and "float" takes "int"."""
    for each in types:
        if each.endswith("any") and stored.startswith(each.removesuffix("any")):
            return True
        narrower = [each, each.removesuffix("float") + "int"] if each.endswith("float") else [each]
        if any(stored == one or stored.startswith(f"{one} ") for one in narrower):
            return True
    return False


def grown(lock, parts):
    if found := breaks(lock, parts):
        raise ValueError(f"The stored format may only grow, but {'; '.join(found)}.")
    lock = deepcopy(lock)
    for tag, fields in parts.items():
        locked = lock.setdefault(tag, {})
        for name, field in fields.items():
            entry = locked.setdefault(name, {"types": []})
            # A field typed Any holds a matrix, for which the source has no closer hint.
            types = (entry["types"] or ["array", "csr"]) if field["types"] == ["any"] else field["types"]
            entry |= field | {"types": sorted({*entry["types"], *types})}
    return lock


def _as_text(lock):
    """A line for each field, so that a diff shows what grew."""
    blocks = []
    for tag, fields in sorted(lock.items()):
        lines = ",\n".join(f'    "{name}": {json.dumps(field)}' for name, field in fields.items())
        blocks.append(f'  "{tag}": {{\n{lines}\n  }}' if fields else f'  "{tag}": {{}}')
    return "{\n" + ",\n".join(blocks) + "\n}\n"


if __name__ == "__main__":
    try:
        LOCK.write_text(_as_text(grown(read_lock(), storable_parts())))
    except ValueError as error:
        sys.exit(str(error))
