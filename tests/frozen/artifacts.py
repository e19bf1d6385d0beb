"""The frozen artifacts, read as plain JSON."""

import json
from pathlib import Path

FOLDER = Path(__file__).parents[1] / "data" / "frozen"
NAMES = sorted(path.name for path in FOLDER.iterdir() if path.is_dir())


def answers_of(name):
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def manifest_of(name):
    return json.loads((FOLDER / name / "manifest.json").read_bytes())


def parts_of(name):
    """The tag and the fields of each part. A manifest keeps three of the model's fields at its top."""
    manifest = manifest_of(name)
    features = [{"part": "feature", "fields": fields} for fields in manifest["features"]]
    top = {"features": features, "classes": manifest["classes"], "provenance": {"dict": manifest["provenance"]}}
    return _parts_in({"part": "model", "fields": manifest["model"] | top})


def _parts_in(node):
    match node:
        case {"part": tag, "fields": fields}:
            yield tag, fields
            yield from _parts_in(list(fields.values()))
        case {"dict": items}:
            yield from _parts_in(list(items.values()))
        case list():
            for item in node:
                yield from _parts_in(item)
