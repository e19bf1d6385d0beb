"""The list behind stop_words="english", which a model file names but does not hold."""

import ast
from importlib.util import find_spec
from pathlib import Path


def english_stop_words() -> list[str] | None:
    """Read as data from an installed scikit-learn, without importing it. None if there is none."""
    spec = find_spec("sklearn")
    if spec is None or spec.origin is None:
        return None
    try:
        source = ast.parse((Path(spec.origin).parent / "feature_extraction" / "_stop_words.py").read_bytes())
    except (OSError, SyntaxError):
        return None
    for statement in source.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="ENGLISH_STOP_WORDS")], value=ast.Call(args=[ast.List() as words])):
                return list(ast.literal_eval(words))
    return None
