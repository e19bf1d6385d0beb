"""A tiny model with a hashed index, and its answers as Python's own numbers work them out from the stored planes."""

import math
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

from kernelglass.formats.live import model_of
from kernelglass.numerics.hashing.drawing import draw_planes, grid_for, principal_axes
from kernelglass.numerics.hashing.index import HashIndex
from kernelglass.publishing import publish

K, CANDIDATES, BITS = 3, 4, 64


def _bits(row, planes):
    grid = planes.grid
    if grid.by_direction:
        whole = [round(value / max(map(abs, row)) * 2**15) for value in row]
        row = [value / math.sqrt(sum(each**2 for each in whole)) for value in whole]
    levels = [max(-(2**15), min(round(gap / grid.step), 2**15)) for gap in (row - grid.center).tolist()]
    return planes.normals.astype(object) @ (planes.axes.astype(object) @ np.array(levels, object)) > planes.offsets


def hashed(metric, rows, targets, queries):
    """Too small for `publish` to give it an index. It records queries for which the index misses a neighbour."""

    def recipe(name, models):
        estimator, grid = KNeighborsRegressor(K, metric=metric).fit(rows, targets), grid_for(rows, metric == "cosine")
        planes = draw_planes(grid, principal_axes(grid, rows), rows, 1.0)
        planes = replace(planes, normals=planes.normals[:BITS], offsets=planes.offsets[:BITS])
        stored, distances = np.array([_bits(row, planes) for row in rows]), cdist(queries, rows, metric)
        picked = [(stored != _bits(query, planes)).sum(axis=1).argsort(kind="stable")[:CANDIDATES] for query in queries]
        found = np.array([own[apart[own].argsort()[:K]] for own, apart in zip(picked, distances, strict=True)])
        hits = (found[:, :, None] == estimator.kneighbors(queries)[1][:, None]).any(axis=1)
        index = HashIndex(planes, planes.codes(rows).T.copy(), CANDIDATES, K, hits.mean(), len(queries))
        (member,) = (model := model_of(estimator)).members
        member = replace(member, estimator=replace(member.estimator, index=index))
        publish(replace(model, members=(member,)), name, models)
        kept = np.flatnonzero(~hits.all(axis=1))[:8]
        return {
            "instances": queries[kept].tolist(),
            "predictions": targets[found[kept]].mean(axis=1).tolist(),
            "neighbor_rows": found[kept].tolist(),
            "distances": np.take_along_axis(distances, found, 1)[kept].tolist(),
        }

    return recipe
