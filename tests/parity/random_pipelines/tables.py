"""Random training tables, with columns of every type and every way of marking a gap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ROWS, QUERIES = 60, 16
NUMBER_TYPES = ["float64", "float64", "float64", "float32", "float32", "int64", "int32", "int16", "uint8", "bool"]
CATEGORY_TYPES = ["object", "object", "str", "category", "int64", "bool"]


def pick(random, *choices):
    return choices[random.integers(len(choices))]


@dataclass
class Group:
    """Columns that go through the same steps. Their first `ROWS` rows are for training, and the rest are asked."""

    table: pd.DataFrame
    markers: list  # of gaps, in the order in which imputers must take them
    categorical: bool


def numbers(random, stem, least=1):
    count, dtype = ROWS + QUERIES, pick(random, *NUMBER_TYPES)
    markers = pick(random, [], [], [np.nan], [np.nan], [0], [np.nan, 0], [0, 99])
    if not dtype.startswith("float"):
        markers = [] if dtype == "bool" else [marker for marker in markers if marker == marker]
    columns = {}
    for j in range(random.integers(least, least + 3)):
        values = random.uniform(1, pick(random, 4, 12, 60), count).round(3)
        values[ROWS:] *= 1.2
        for marker in markers:
            values[random.random(count) < 0.1] = marker
        own_type = pick(random, dtype, dtype, dtype, dtype, "float64")
        columns[f"{stem}{j}"] = (random.random(count) < 0.5 if dtype == "bool" else values).astype(own_type)
    return Group(pd.DataFrame(columns), markers, categorical=False)


def categories(random, stem):
    count, dtype = ROWS + QUERIES, pick(random, *CATEGORY_TYPES)
    gaps = {"object": [[], [np.nan], [None], [None, np.nan], ["?"]], "int64": [[], [-1]], "bool": [[]]}
    markers = pick(random, *gaps.get(dtype, [[], [np.nan], ["?"]]))
    known = {"int64": [3, 1, 20, 7, 8, 50], "bool": [True, False] * 3}.get(dtype, ["b", "a", "e", "d", "c", "new"])
    columns = {}
    for j in range(random.integers(1, 3)):
        values = random.choice(np.array(known[:5], dtype=object), count, p=[0.4, 0.3, 0.2, 0.06, 0.04])
        values[-2:] = known[5]
        for marker in markers:
            values[random.random(count) < 0.15] = marker
            values[[random.integers(ROWS), ROWS + random.integers(QUERIES)]] = marker
        columns[f"{stem}{j}_kind"] = pd.Series(values, dtype=dtype)
    return Group(pd.DataFrame(columns), markers, categorical=True)


def targets(random, task):
    if task == "regression":
        return random.uniform(1, 9, ROWS)
    labels = pick(random, [0, 1], [5, 2, 9], ["no", "yes"], ["oak", "ash", "elm"], [False, True])
    return np.array(labels)[random.permutation(ROWS) % len(labels)]
