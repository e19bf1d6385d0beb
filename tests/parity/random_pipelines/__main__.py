"""The long run: python -m tests.parity.random_pipelines FIRST_SEED COUNT"""

import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

from tests.parity.random_pipelines.cases import fitted_case
from tests.parity.random_pipelines.comparing import compare, described

first, count = map(int, sys.argv[1:])
warnings.simplefilter("ignore")
outcomes = Counter(same=0, refused=0, different=0)
for seed in range(first, first + count):
    with tempfile.TemporaryDirectory() as folder:
        try:
            outcomes[compare(seed, Path(folder))] += 1
        except Exception as error:
            outcomes["different"] += 1
            case = fitted_case(seed)
            types = " ".join(f"{name}:{dtype}" for name, dtype in case.training.dtypes.items())
            print(f"seed {seed}: {error!r:.500}\n  {types}\n  {described(case)}", flush=True)
    if outcomes.total() % 50 == 0 or outcomes.total() == count:
        print(dict(outcomes), flush=True)
sys.exit(outcomes["different"] > 0)
