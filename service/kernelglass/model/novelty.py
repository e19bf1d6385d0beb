"""How unlike the training rows a point is, as a conformal p-value."""

import numpy as np

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.core.parts import part
from kernelglass.numerics.search.nearest import Search

NEIGHBORS = 5
_CALIBRATION_ROWS = (200, 2000)
_CALIBRATION_WORK = 10**10  # every edit waits for it


@part("novelty_scale")
class NoveltyScale:
    """The mean distance to the five nearest training rows, against that of training rows to the others."""

    search: Search
    usual_distances: Vector  # sorted

    @classmethod
    def of(cls, search: Search) -> "NoveltyScale | None":
        total = search.examples.shape[0]
        if total <= NEIGHBORS:
            return None
        count = np.clip(_CALIBRATION_WORK // (search.work * search.metric.slowness), *_CALIBRATION_ROWS)
        sample = np.sort(np.random.default_rng(0).permutation(total)[:count])
        # A row's nearest is itself, or a copy that stands in for it.
        distances = search.nearest(search.examples[sample], NEIGHBORS + 1).distances[:, 1:]
        return cls(search, np.sort(distances.mean(axis=1)))

    def measure(self, points: Matrix) -> tuple[Vector, Vector]:
        """The p-values and the distances."""
        distances = self.search.nearest(points, NEIGHBORS).distances.mean(axis=1)
        # A tie counts as "at least as far", which errs on the side of calling nothing novel.
        as_far = len(self.usual_distances) - self.usual_distances.searchsorted(distances * (1 - 1e-9))
        return (as_far + 1) / (len(self.usual_distances) + 1), distances
