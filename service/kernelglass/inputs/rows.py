"""From the shapes that instances come in to rows in the model's order of features."""

import difflib
from collections.abc import Mapping, Sequence
from itertools import filterfalse
from operator import itemgetter
from typing import Any

import numpy as np

from kernelglass.core.quoting import clipped, listed, quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.aliases import aliases_of, names_used
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.schema import Feature

NAMES_ADVICE = "To give it names, run: kernelglass import FILE --name NAME --features FIRST,SECOND,..."
_SEQUENCES = (list, tuple, np.ndarray)
_ROWS = (np.ndarray, list, dict, tuple, Mapping)
_MOST_HINTS = 20  # looking for a misspelling is slow


def is_frame(instances: Any) -> bool:
    return hasattr(instances, "columns") and hasattr(instances, "to_numpy")


def is_bare_graph(instance: Any) -> bool:
    return isinstance(instance, Mapping) and "nodes" in instance and not isinstance(instance["nodes"], str | Mapping)


def as_list(instances: Any, features: Sequence[Feature]) -> Any:
    """Something with one item for each instance. One instance without the outer list is a batch of one."""
    if isinstance(instances, np.ndarray) and instances.ndim == 2 and len(instances):
        return instances
    if isinstance(instances, _SEQUENCES) and getattr(instances, "shape", None) != ():
        if len(instances) == 0:
            raise InvalidInputError([Fault(None, "instances", "there are none. Send at least one instance.")])
        flat = len(features) > 1 and not isinstance(instances[0], _ROWS)
        return instances if not flat else instances[None] if isinstance(instances, np.ndarray) else [instances]
    if is_frame(instances):
        return instances if len(instances) else as_list([], features)
    if hasattr(instances, "toarray"):
        return as_list(instances.toarray(), features)
    if hasattr(instances, "to_dict") and hasattr(instances, "tolist"):  # a pandas Series: one column, or one row
        return as_list(instances.tolist() if len(features) == 1 else instances.to_dict(), features)
    return [instances]


def _by_spelling(names: list[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(name.strip().casefold(), []).append(name)
    return spellings


class RowArranger:
    def __init__(self, features: Sequence[Feature], named: bool) -> None:
        self._features, self._named = features, named or bool(aliases_of(features))
        self._names = [feature.name for feature in features]
        self._known, self._takes_graphs = set(self._names), features[0].type == "graph"
        self._pick = itemgetter(*self._names) if len(features) > 1 else lambda row: (row[self._names[0]],)
        self._by_spelling, self._aliases_by_spelling = _by_spelling(self._names), _by_spelling(aliases_of(features))

    def arrange(self, instances: Any, notes: Notes, faults: list[Fault]) -> Any:
        """A 2-D array, or a list of sequences with None in place of each instance that has a fault."""
        width = len(self._names)
        if isinstance(instances, np.ndarray) and instances.dtype.kind in "fiu":
            if instances.ndim == 2 and instances.shape[1] == width:
                return instances
            if instances.ndim == 1 and width == 1:
                return instances[:, None]
        elif is_frame(instances):
            return self._arrange_frame(instances, notes)
        rows: list[Any] = []
        layouts: dict[tuple[Any, ...], tuple[list[Any], list[int]]] = {}
        for position, instance in enumerate(instances):
            if isinstance(instance, _SEQUENCES) and len(instance) == width:
                rows.append(instance)
            # Before the test for a Mapping, which is slow.
            elif (width == 1 and type(instance) is str) or (self._takes_graphs and is_bare_graph(instance)):
                rows.append((instance,))
            elif isinstance(instance, (dict, Mapping)) and instance.keys() == self._known:
                rows.append(self._pick(instance))
            elif isinstance(instance, Mapping):
                keys = tuple(instance)
                if keys not in layouts:
                    layouts[keys] = self._match(keys), []
                chosen, positions = layouts[keys]
                positions.append(position)
                rows.append([None if key is None else instance[key] for key in chosen])
            elif width == 1 and not isinstance(instance, _SEQUENCES):
                rows.append((instance,))
            else:
                rows.append(None)
                faults.append(Fault(position, None, self._wrong_shape(instance)))
        for keys, (chosen, positions) in layouts.items():
            if not self._report(keys, chosen, positions, notes, faults):
                for position in positions:
                    rows[position] = None
        return rows

    def ignored_keys(self, instances: Any) -> list[Any]:
        """The keys or columns that stand for no feature. A frame without any known name goes by position."""
        if is_frame(instances):
            layouts = [tuple(instances.columns)]
        else:
            layouts = list(dict.fromkeys(tuple(each) for each in instances if isinstance(each, Mapping)))
        ignored = []
        for keys in layouts:
            if used := set(self._match(keys)) - {None}:
                ignored += [key for key in keys if key not in used]
        return list(dict.fromkeys(ignored))

    def _wrong_shape(self, instance: Any) -> str:
        got = f"{len(instance)} values" if isinstance(instance, _SEQUENCES) else quoted(instance)
        return (
            f"expected an object by name or an array of {len(self._names)} values ({listed(self._names)}), got {got}."
        )

    def _arrange_frame(self, frame: Any, notes: Notes) -> Any:
        keys = tuple(frame.columns)
        if len(set(keys)) < len(keys):
            repeated = next(key for key in keys if keys.count(key) > 1)
            raise InvalidInputError([Fault(None, clipped(str(repeated)), "two columns have this name. Drop one.")])
        chosen = self._match(keys)
        unnamed = not self._named or keys == tuple(range(len(keys)))
        if unnamed and len(keys) == len(chosen) and all(key is None for key in chosen):
            chosen = list(keys)
        else:
            faults: list[Fault] = []
            if not self._report(keys, chosen, range(len(frame)), notes, faults):
                raise InvalidInputError(faults)
        if tuple(chosen) == keys and all(getattr(kind, "kind", "") == "f" for kind in frame.dtypes):
            return frame.to_numpy()
        return list(zip(*([None] * len(frame) if key is None else frame[key].to_list() for key in chosen), strict=True))

    def _match(self, keys: tuple[Any, ...]) -> list[Any]:
        """For each feature the key that stands for it, or None."""
        names = names_used(self._features, keys)
        present = set(names).intersection(keys)
        by_spelling = self._by_spelling if names == self._names else self._aliases_by_spelling
        fits: dict[str, list[Any]] = {}
        for key in filterfalse(present.__contains__, keys):
            if len(meant := by_spelling.get(str(key).strip().casefold(), [])) == 1:
                fits.setdefault(meant[0], []).append(key)
        sole = {name: found[0] for name, found in fits.items() if len(found) == 1}
        return [name if name in present else sole.get(name) for name in names]

    def _report(
        self, keys: tuple[Any, ...], chosen: list[Any], rows: Sequence[int], notes: Notes, faults: list[Fault]
    ) -> bool:
        """Warn of odd keys and fault those left out. True if the rows can be used."""
        used, complete = set(chosen), True
        unknown = [clipped(str(key)) for key in keys if key not in used]
        for key in unknown:
            notes.add("unknown_feature", key, rows, f"{quoted(key)} is no feature of this model, and was ignored.")
        if not self._named and len(keys) > 1 and used == {None}:
            message = (
                f"the model was fitted without names, so nothing says which of its features {listed(unknown)} are. "
                f"Send each row as an array in the order of training, or use the names {listed(self._names)}. "
                f"{NAMES_ADVICE}"
            )
            faults.extend(Fault(row, None, message) for row in rows[: max(MOST_FAULTS - len(faults), 0)])
            return False
        for feature, name, key in zip(self._features, names_used(self._features, keys), chosen, strict=True):
            if key is None and feature.type != "unused":
                complete = False
                called = "" if name == feature.name else f", also called {quoted(name)},"
                message = f"this feature{called} was left out. Send null if it is missing."
                if len(faults) < _MOST_HINTS and (close := difflib.get_close_matches(name, unknown[:1000], 1)):
                    message += f" Is {quoted(close[0])} a misspelling of it?"
                if unknown and not self._named:
                    message += f" The model was fitted without names. {NAMES_ADVICE}"
                faults.extend(Fault(row, feature.name, message) for row in rows[: max(MOST_FAULTS - len(faults), 0)])
            elif key is not None and key != name:
                notes.add("normalized", feature.name, rows, f"The key {quoted(key)} was read as {quoted(name)}.")
        return complete
