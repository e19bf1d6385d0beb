"""A step with copy=False overwrites its input, and so changes what any other reader of that input sees.

Whether it does depends on the type of the array that scikit-learn is given, so such a model has no one answer.
"""

from typing import Any

from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.fitted import Fitted


def _effects(parent: Fitted, name: Any, value: Any) -> tuple[Fitted | None, bool]:
    """The step in `value` that overwrites its input, if any, and whether its output may be that very input."""
    if not isinstance(value, Record):
        return None, True  # "passthrough"
    step = parent.child(name, value)
    if step.get("copy") is False:
        return step, True
    if step.title == "FrozenEstimator":
        return _effects(step, "estimator", step["estimator"])
    if step.get("best_estimator_") is not None:
        return _effects(step, "best_estimator_", step["best_estimator_"])
    if step.title == "Pipeline":
        for inner in step["steps"]:
            writer, passes_on = _effects(step, *inner)
            if writer is not None or not passes_on:
                return writer, passes_on
        return None, True
    if step.title in ("FeatureUnion", "ColumnTransformer"):
        writers = (_effects(step, *reader)[0] for reader in readers_of_one_array(step))
        return next(filter(None, writers), None), False
    return None, step.title == "FunctionTransformer" and step.get("func") is None


def readers_of_one_array(parent: Fitted) -> list[tuple[Any, Any]]:
    """The branches that get the parent's own input. Choosing an array's columns copies them, except by a slice."""
    if parent.title == "FeatureUnion":
        branches = parent["transformer_list"]
    else:
        is_frame = parent.get("feature_names_in_") is not None  # pandas 3 may give a view for a list of columns too
        branches = [(name, inner) for name, inner, chosen in parent["transformers_"] if is_frame or _is_slice(chosen)]
    return [(name, inner) for name, inner in branches if not (isinstance(inner, str) and inner == "drop")]


def _is_slice(chosen: Any) -> bool:
    return isinstance(chosen, slice) or (isinstance(chosen, Record) and chosen.name.endswith(".slice"))


def refuse_overwriting(parent: Fitted, readers: list[tuple[Any, Any]]) -> None:
    """`readers` are the names and records of what reads one array, in the order in which they run."""
    held = False  # an earlier reader's output is the array itself
    for position, reader in enumerate(readers, start=1):
        writer, passes_on = _effects(parent, *reader)
        if writer is not None and (held or position < len(readers)):
            _refuse(writer)
        held |= passes_on


def refuse_overwritten_branches(parent: Fitted, columns_by_branch: dict[Any, set[int]]) -> None:
    readers = readers_of_one_array(parent)
    if parent.title == "FeatureUnion":
        return refuse_overwriting(parent, readers)
    for name, inner in readers:
        own, writer = columns_by_branch.get(name, set()), _effects(parent, name, inner)[0]
        if writer is not None and any(own & theirs for other, theirs in columns_by_branch.items() if other != name):
            _refuse(writer)


def _refuse(writer: Fitted) -> None:
    writer.refuse("copy=False, which overwrites values that another step reads too,", "Fit it with copy=True.")
