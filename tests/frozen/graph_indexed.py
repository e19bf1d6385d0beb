"""A tiny model with a graph index. It looks at all rows, so its answers are scikit-learn's."""

from dataclasses import replace

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from kernelglass.formats.live import model_of
from kernelglass.numerics.graph_index.tuning import prepare_graph
from kernelglass.publishing import publish


def graph_indexed(rows, targets, queries):
    def recipe(name, models):
        estimator, everyone = KNeighborsRegressor(3).fit(rows, targets), np.arange(len(rows))
        (member,) = (model := model_of(estimator)).members
        exact = member.estimator.search
        index = prepare_graph(exact, everyone, 3, 0.5)(everyone, exact.nearest(rows, 4)).untested
        index = replace(index, candidates=len(rows), recall=1.0, tested_rows=len(queries))
        member = replace(member, estimator=replace(member.estimator, index=index))
        publish(replace(model, members=(member,)), name, models)
        distances, found = estimator.kneighbors(queries)
        return {
            "instances": queries.tolist(),
            "predictions": estimator.predict(queries).tolist(),
            "neighbor_rows": found.tolist(),
            "distances": distances.tolist(),
        }

    return recipe
