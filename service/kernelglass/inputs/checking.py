"""Instances as users send them, to a checked batch: every rule of the input table is applied here."""

import math
import struct
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from kernelglass.core.checkpoints import checked
from kernelglass.core.masks import all_true
from kernelglass.core.quoting import quoted
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.batch import MOST_FAULTS, Batch
from kernelglass.inputs.cells import Categories, CellError, codes_advice, plain, read_number
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.profile import Profile
from kernelglass.inputs.rows import RowArranger
from kernelglass.inputs.schema import NONE, UNSEEN, Category, Feature
from kernelglass.inputs.wider import WideBatch, split_off_surplus

LARGEST = 1e150  # squares of larger numbers, summed, overflow
_FEWEST_FOR_COLUMNS = 16  # fewer rows are quicker cell by cell
_LARGEST_EXACT = 2**53
_NO_VALUES = np.empty((0, 0))


class Checker:
    def __init__(self, features: tuple[Feature, ...], named: bool, profile: Profile) -> None:
        self._features, self._profile = features, profile
        self._arranger = RowArranger(features, named)
        # NumPy's curves turn booleans into float16, and undoing that misses 0 and 1 by a little.
        misses = np.maximum(np.abs(profile.low), np.abs(profile.high - 1))
        blurred = (misses > 0) & (misses < 2e-3)
        self._binary = (profile.binary | blurred | np.isnan(profile.low)).tolist()  # where no value is known, it may be
        self._categories = {j: Categories(f) for j, f in enumerate(features) if f.type == "category"}
        self._all_numbers = all(f.type in ("number", "unused") for f in features)
        self._numbered = self._categories and all(
            f.type in ("number", "unused") or (j in self._categories and self._categories[j].numbers is not None)
            for j, f in enumerate(features)
        )
        self._unused = np.flatnonzero([f.type == "unused" for f in features])
        self._markers = [(j, f.missing_code) for j, f in enumerate(features) if f.missing_code is not None]
        low, high = profile.usual_range(features)
        # Shaped as a row, so that one instance needs no broadcasting.
        self._low, self._high = np.maximum(low, -LARGEST)[None], np.minimum(high, LARGEST)[None]

    def read(self, instances: Any, hidden: Collection[str] = ()) -> Batch:
        """`instances` comes from `rows.as_list`. No message shows a training value of a feature in `hidden`."""
        batch = Batch(_NO_VALUES, [], Notes(), 0, {})
        faults: list[Fault] = []
        if self._features[-1].open_ended:
            instances, surplus, cut = split_off_surplus(instances, len(self._features), batch.notes, faults)
            batch = WideBatch(_NO_VALUES, [], batch.notes, surplus=surplus, cut=cut)
        rows = self._arranger.arrange(instances, batch.notes, faults)
        values = self._plain_numbers(rows) if self._all_numbers and not faults else None
        if self._numbered and isinstance(rows, np.ndarray) and rows.dtype.kind in "fiu" and not faults:
            values = self._numbered_categories(rows)
        if values is None and isinstance(rows, list) and len(rows) >= _FEWEST_FOR_COLUMNS and not faults:
            values = self._plain_columns(rows)
        batch.values = self._cell_by_cell(rows, batch, faults, hidden) if values is None else values
        if self._unused.size or self._markers:
            batch.values = batch.values.copy()  # it may be the caller's own array
            batch.values[:, self._unused] = 0
            for column, marker in self._markers:
                batch.values[batch.values[:, column] == marker, column] = np.nan
        # These clear the usual case, as NaN and infinity fail them too.
        above, below = batch.values >= self._low, batch.values <= self._high
        if not (all_true(above) and all_true(below)):
            for column in np.flatnonzero(~(above & below).all(axis=0)).tolist():
                self._judge(column, batch, faults, hidden)
        if faults:
            raise InvalidInputError(sorted(faults, key=lambda fault: fault.row or 0))
        return batch

    def _plain_numbers(self, rows: Any) -> np.ndarray | None:
        if isinstance(rows, np.ndarray):
            return np.ascontiguousarray(rows, np.float64) if rows.dtype.kind in "fiu" else None
        cells: list[Any] = []
        for row in rows:  # three times as quick as itertools.chain
            cells.extend(row)
        if not {float, int}.issuperset(map(type, cells)):
            return None
        values = np.empty(len(cells))
        try:
            struct.Struct(f"{len(cells)}d").pack_into(values.data, 0, *cells)  # twice as quick as NumPy's conversion
        except (OverflowError, struct.error):
            return None
        return values.reshape(len(rows), -1)

    def _numbered_categories(self, rows: np.ndarray) -> np.ndarray | None:
        """None unless every category in the array is a known one."""
        values = rows.astype(np.float64)
        for column, categories in self._categories.items():
            if (codes := categories.read_numbers(values[:, column])) is None:
                return None
            values[:, column] = codes
        return values

    def _plain_columns(self, rows: list[Any]) -> np.ndarray | None:
        """None unless every cell is a float where a number belongs, a known category, or missing."""
        values = np.zeros((len(rows), len(self._features)))
        for column, (feature, cells) in enumerate(zip(self._features, zip(*rows, strict=True), strict=True)):
            types = set(map(type, cells)) - {type(None)}
            if feature.type == "number" and types <= {float} and not feature.keeps_none:
                values[:, column] = cells
            elif feature.type == "category" and types <= {str, int}:
                codes = self._categories[column].codes | {None: NONE if feature.keeps_none else math.nan}
                try:
                    values[:, column] = [codes[cell] for cell in cells]
                except KeyError:
                    return None
            elif feature.type != "unused":
                return None
        return values

    @cached_property
    def _by_column(self) -> tuple[list[float], list[bool], list[dict[Category, float]]]:
        stand_in = self._profile.typical.tolist()  # for what has a fault already, so that it gets no second one
        numeric = [f.type == "number" for f in self._features]
        codes = [self._categories[j].codes if j in self._categories else {} for j in range(len(numeric))]
        return stand_in, numeric, codes

    def _cell_by_cell(self, rows: Any, batch: Batch, faults: list[Fault], hidden: Collection[str]) -> np.ndarray:
        stand_in, numeric, codes = self._by_column
        cells: list[float] = []
        sequences: Sequence[Any] = rows.tolist() if isinstance(rows, np.ndarray) else rows
        for position, row in checked(enumerate(sequences)):
            if row is None or len(faults) >= MOST_FAULTS:
                cells += stand_in
                continue
            for column, value in enumerate(row):
                if type(value) is float and numeric[column]:
                    cells.append(value)
                elif type(value) is str and value in codes[column]:
                    cells.append(codes[column][value])
                elif type(value) is int and numeric[column] and abs(value) <= _LARGEST_EXACT:
                    cells.append(value)
                elif value is None and self._features[column].keeps_none:
                    cells.append(NONE)
                else:
                    try:
                        cells.append(self._read_cell(plain(value), position, column, batch, hidden))
                    except CellError as error:
                        faults.append(Fault(position, self._features[column].name, str(error)))
                        cells.append(stand_in[column])
        return np.array(cells, dtype=np.float64).reshape(len(rows), -1)

    def _read_cell(self, value: Any, row: int, column: int, batch: Batch, hidden: Collection[str]) -> float:
        feature = self._features[column]
        if value is None or feature.type == "unused":
            return math.nan
        if feature.type == "number":
            try:
                return read_number(value, self._binary[column])
            except CellError as error:
                raise CellError(f"{error}{codes_advice(feature.name, value)}") from None
        if feature.type == "text":
            if not isinstance(value, str):
                raise CellError(f"expected text, got {quoted(value)}.")
            batch.texts.append(value)
            return len(batch.texts) - 1
        code, remark = self._categories[column].read(value, feature.name in hidden)
        if code == UNSEEN:
            batch.unseen[row, column] = value
        if remark:
            batch.notes.add(remark[0], feature.name, [row], remark[1])
        return code

    def _judge(self, column: int, batch: Batch, faults: list[Fault], hidden: Collection[str]) -> None:
        feature, values = self._features[column], batch.values[:, column]
        missing = np.isnan(values)
        refusals = [(np.abs(values) > LARGEST, f"the number is infinite or too large. Keep it within ±{LARGEST:g}.")]
        if not feature.nullable:
            refusals.append((missing, "the value is missing, and the model was not trained to do without it."))
        elif feature.imputed:
            batch.warn("imputed", feature.name, missing, "A missing value was filled in, as in training.")
        for where, message in refusals:
            rows = np.flatnonzero(where)[: max(MOST_FAULTS - len(faults), 0)]
            faults.extend(Fault(row, feature.name, message) for row in rows.tolist())
        if feature.name in hidden:
            return  # where the warning begins would give the least and the greatest training value
        low, high = self._profile.low[column], self._profile.high[column]
        known = "" if np.isnan(low) else f" ({low:g} to {high:g})"
        far = (values < self._low[0, column]) | (values > self._high[0, column])
        batch.warn("out_of_range", feature.name, far, f"Far outside the values that the model knows{known}.")
