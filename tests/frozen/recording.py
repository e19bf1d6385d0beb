"""Fit a model, publish it as a user would, and record what the library that fitted it answers.

Each public function returns a recipe: given a name and a models folder, it writes version 1 and returns the answers.
"""

import json
import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.pipeline import Pipeline

import kernelglass
from kernelglass.formats.live import model_of
from kernelglass.publishing import TrainingData, publish
from tests.oracles import libsvm
from tests.structured.samples import as_text, samples


def _plain(rows):
    if isinstance(rows, pd.DataFrame):
        return rows.astype(object).where(rows.notna(), None).to_dict("records")
    return rows.tolist()


def _by_name(rows):
    return _plain(rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows).add_prefix("x"))


def from_sklearn(estimator, rows, targets, queries, *, attach=False, ids=None, shown=None, refused=None, **more):
    """`shown` names the features that examples must show, if not all. scikit-learn must raise for each of `refused`."""

    def recipe(name, models):
        estimator.fit(rows, targets)
        kernelglass.publish(estimator, name, models, *((rows, ids, targets) if attach else ()), **more)
        answers = {"instances": _plain(queries), "predictions": estimator.predict(queries).tolist()}
        for key, method in ("scores", "decision_function"), ("probabilities", "predict_proba"):
            if hasattr(estimator, method):
                answers[key] = getattr(estimator, method)(queries).tolist()
        if hasattr(estimator, "L_"):
            answers["std"] = estimator.predict(queries, return_std=True)[1].tolist()
        if hasattr(estimator, "classes_"):
            answers["classes"] = estimator.classes_.tolist()
        if refused is not None:
            for row in range(len(refused)):
                with pytest.raises(ValueError, match=r"unknown categories|NaN"):
                    estimator.predict(refused[row : row + 1])
            answers["refused"] = _plain(refused)
        training = _by_name(rows)
        answers |= {"training": training, "shown": list(training[0] if shown is None else shown)}
        if ids is not None:
            answers["ids"] = ids
        if targets is not None and (attach or "classes" in answers):
            answers["targets"] = np.asarray(targets).tolist()
        return answers | _example_rows(estimator, queries)

    return recipe


def from_search(estimator, rows, queries):
    def recipe(name, models):
        ids = [f"item-{row}" for row in range(len(rows))]
        kernelglass.publish(estimator.fit(rows), name, models, rows, ids)
        answers, training = _example_rows(estimator, queries), _by_name(rows)
        answers |= {"instances": _plain(queries), "predictions": [ids[found[0]] for found in answers["neighbor_rows"]]}
        return answers | {"training": training, "shown": list(training[0]), "ids": ids}

    return recipe


def with_skipped_rows(estimator, rows, targets, queries):
    """Fitted on every second row, and published with all of them, as `train --skip-missing-target` does."""

    def recipe(name, models):
        answers = from_sklearn(estimator, rows[::2], targets[::2], queries)("bare", models)
        data = TrainingData(rows, targets=targets, fitted_rows=np.arange(0, len(rows), 2))
        publish(model_of(estimator), name, models, data, estimator)
        return answers | {"training": _by_name(rows), "targets": targets.tolist()}

    return recipe


def with_units(estimator, rows, targets, queries, units):
    """As `train` publishes it from columns of money and percentages."""

    def recipe(name, models):
        answers, model = from_sklearn(estimator, rows, targets, queries)("bare", models), model_of(estimator)
        features = tuple(replace(each, unit=unit) for each, unit in zip(model.features, units, strict=True))
        publish(replace(model, features=features), name, models, None, estimator)
        return answers

    return recipe


def from_structures(estimator, kernel, kind):
    """Fitted on the kernel's matrix of a few strings, trees or graphs, or on the distances that it gives."""

    def recipe(name, models):
        (rows, targets), queries = samples(kind, 9), samples(kind, 3, seed=1)[0]
        known, asked = (kernelglass.gram(kernel, each, rows) for each in (rows, queries))
        if hasattr(estimator, "kneighbors"):
            known, asked = (np.sqrt(np.maximum(2 - 2 * values, 0)) for values in (known, asked))
        kernelglass.publish(estimator.fit(known, targets), name, models, rows, kernel=kernel)
        answers = {"instances": queries, "predictions": estimator.predict(asked).tolist()}
        for key, method in ("scores", "decision_function"), ("probabilities", "predict_proba"):
            if hasattr(estimator, method):
                answers[key] = getattr(estimator, method)(asked).tolist()
        training = {"training": [{kind: as_text(row)} for row in rows], "shown": [kind], "targets": targets.tolist()}
        return answers | training | _example_rows(estimator, asked)

    return recipe


def _example_rows(estimator, queries):
    if isinstance(estimator, Pipeline):
        if any(hasattr(step, "fit_resample") for _, step in estimator.steps):
            return {"resampled": True}  # its row numbers count made-up rows too
        estimator, queries = estimator[-1], estimator[:-1].transform(queries)
    if hasattr(estimator, "support_"):
        return {"support_rows": estimator.support_.tolist()}
    if search := getattr(estimator, "kneighbors", None) or getattr(estimator, "radius_neighbors", None):
        distances, rows = search(queries)
        return {"neighbor_rows": [row.tolist() for row in rows], "distances": [row.tolist() for row in distances]}
    return {}


def from_mlflow(estimator, rows, targets, queries, names):
    """Fitted on an array, and saved with a signature of these names. The instances give them in reverse order."""

    def recipe(name, models):
        answers, folder = from_sklearn(estimator, rows, targets, queries)("unsigned", models), models / "saved"
        folder.mkdir()
        (folder / "model.pkl").write_bytes(pickle.dumps(estimator))
        inputs = json.dumps([{"type": "double", "name": each} for each in names])
        description = {"flavors": {"sklearn": {"pickled_model": "model.pkl"}}, "signature": {"inputs": inputs}}
        (folder / "MLmodel").write_text(yaml.safe_dump(description))
        command = [sys.executable, "-m", "kernelglass", "import", folder, "--name", name, "--models", models]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return answers | {"instances": _plain(pd.DataFrame(queries, columns=names).iloc[:, ::-1])}

    return recipe


def from_recorded_file(stem):
    """A regression in tests/data whose library is not installed, with the answers that were recorded beside it."""

    def recipe(name, models):
        path = Path(__file__).parents[1] / "data" / f"{stem}.pkl"
        command = [sys.executable, "-m", "kernelglass", "import", path, "--name", name, "--models", models]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        recorded = json.loads(path.with_suffix(".json").read_text())
        return {"instances": recorded["rows"], "predictions": recorded["predict"], "training": [], "shown": []}

    return recipe


def from_libsvm(options, rows, targets, queries, *, scaled=False):
    """With `scaled`, the features are mapped to [-1, 1] as svm-scale does, and its range file is imported too."""

    def recipe(name, models):
        svmutil, path = libsvm("svmutil"), models / "trained.libsvm"
        command = [sys.executable, "-m", "kernelglass", "import", path, "--name", name, "--models", models]
        seen, asked = rows, queries
        if scaled:
            low, high = rows.min(axis=0), rows.max(axis=0)
            seen, asked = (2 * (each - low) / (high - low) - 1 for each in (rows, queries))
            lines = "".join(f"{at + 1} {low[at]:.17g} {high[at]:.17g}\n" for at in range(len(low)))
            (models / "ranges").write_text(f"x\n-1 1\n{lines}")
            command += ["--scale", models / "ranges"]
        svmutil.svm_save_model(str(path), svmutil.svm_train(targets.tolist(), seen.tolist(), f"-q {options}"))
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        model = svmutil.svm_load_model(str(path))
        predictions, _, values = svmutil.svm_predict([], asked.tolist(), model, "-q")
        answers = {"instances": queries.tolist(), "predictions": predictions}
        labels = [1, -1]  # of a one-class model
        if "-s 0" in options:
            labels = model.get_labels()
            answers |= {"classes": sorted(labels), "predictions": [int(each) for each in predictions]}
            pairs = [[a, b] for at, a in enumerate(labels) for b in labels[at + 1 :]]
            answers |= {"pairs": pairs, "pair_values": values}
        elif "-s 2" in options:
            answers |= {"scores": [value for (value,) in values], "predictions": [int(each) for each in predictions]}
        if "-b 1" in options:
            probabilities = np.array(svmutil.svm_predict([], asked.tolist(), model, "-q -b 1")[2])
            answers["probabilities"] = probabilities[:, np.argsort(labels)].tolist()
        training = _by_name(rows)
        return answers | {"training": training, "shown": list(training[0])}

    return recipe
