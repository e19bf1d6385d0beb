"""Whatever a caller holds, as JSON's values. Arrays and frames are known by their methods, not by their classes."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

from kernelglass.errors import Fault, InvalidInputError

FeatureNames = Callable[[], list[str]]


def plain(value: Any) -> Any:
    """Every kind of missing becomes None. Infinity stays, for the server to refuse: it must not pass for missing."""
    if isinstance(value, float):
        return value if value == value else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, Real | Decimal) and not isinstance(value, Integral):
        return plain(float(value))
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    # Such as a date. The server refuses it as a feature's value, naming the place, and ignores it under another key.
    return {"type": type(value).__name__}


def rows_of(instances: Any, feature_names: FeatureNames) -> Iterator[Any]:
    """One item for each instance. `feature_names` costs a request, so it is asked only where the shape leaves doubt."""
    if hasattr(instances, "columns") and hasattr(instances, "to_numpy"):
        return _frame_rows(instances, feature_names())
    if hasattr(instances, "toarray"):
        instances = instances.toarray()
    elif hasattr(instances, "to_dict") and hasattr(instances, "tolist"):  # a pandas Series: one column, or one row
        instances = instances.tolist() if len(feature_names()) == 1 else instances.to_dict()
    if not (isinstance(instances, list | tuple) or _is_array(instances)):
        return iter([plain(instances)])
    if len(instances) and not _is_row(instances[0]) and len(feature_names()) > 1:
        return iter([plain(instances)])
    return map(plain, instances.tolist() if _is_array(instances) else instances)


def _is_array(item: Any) -> bool:
    return getattr(item, "ndim", 0) > 0


def _is_row(item: Any) -> bool:
    return isinstance(item, list | tuple | Mapping) or _is_array(item)


def _frame_rows(frame: Any, names: list[str]) -> Iterator[Any]:
    columns = list(frame.columns)
    keys = [str(column) for column in columns]
    if repeated := [key for key, count in Counter(keys).items() if count > 1]:
        raise InvalidInputError([Fault(None, repeated[0], "two columns have this name. Drop one.")])
    rows = zip(*(plain(frame[column].to_list()) for column in columns), strict=True)
    # Columns go by position only where the frame or the model has no names, and no name fits.
    none_fits = not {key.strip().casefold() for key in keys} & {name.strip().casefold() for name in names}
    model_unnamed = len(keys) == len(names) and names == [f"x{place}" for place in range(len(names))]
    if none_fits and (model_unnamed or columns == list(range(len(columns)))):
        return map(list, rows)
    return (dict(zip(keys, row, strict=True)) for row in rows)
