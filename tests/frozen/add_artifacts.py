"""`python -m tests.frozen.add_artifacts` writes each recipe that has no artifact yet. It never overwrites one."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.families.finding import gathered
from tests.frozen.artifacts import FOLDER
from tests.frozen.recipes import RECIPES


def add(name, recipe):
    with TemporaryDirectory() as scratch:
        answers = recipe(name, Path(scratch))
        lines = ",\n".join(f"  {json.dumps(key)}: {json.dumps(each, allow_nan=False)}" for key, each in answers.items())
        shutil.copytree(Path(scratch, name, "1"), FOLDER / name)
    (FOLDER / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    for name, recipe in (RECIPES | gathered("recipes", "RECIPES")).items():
        if not (FOLDER / name).exists():
            add(name, recipe)
            print("added", name)
