"""How good answers are, by scikit-learn's metrics. Counts and errors cover every row, and the rest a large sample."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.quoting import quoted
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.sampling import Sample
from kernelglass.tables.labels import classes_of

_MOST_VALUES = 2**21
_BINS = 10
_POINTS = 200  # in a plot


class ClassQuality:
    """For classes and novelty. Labels and answers are positions, as `Labels` gives them, and NaN is no label."""

    def __init__(self, model: Model, costlier: int | None) -> None:
        self._classes, traits = classes_of(model), model.traits
        count = len(self._classes)
        self._positions = {label: position for position, label in enumerate(self._classes)}
        self._calibrates = traits.probabilities and model.task == "classification"
        self._positive = 1 if costlier is None else costlier  # of two classes
        if model.threshold is not None:
            self._positive = model.threshold.positive
        self._ranks_by = None
        if traits.scores or traits.probabilities:
            by_score = traits.scores and (count == 2 or not traits.probabilities)
            self._ranks_by = "scores" if by_score else "probabilities"
        self._counts = Counter[tuple[int, int, int]]()  # by group, label and answer; -1 is no label
        self._sample = Sample(_MOST_VALUES // (2 + 2 * count))

    def add(self, groups: Vector, labels: Vector, reply: dict[str, Any]) -> None:
        answers = [self._positions.get(label, len(self._classes)) for label in reply["predictions"]]
        codes = np.nan_to_num(labels, nan=-1).astype(int)
        self._counts.update(zip(groups.tolist(), codes.tolist(), answers, strict=True))
        if self._ranks_by:
            ranks = np.array(reply[self._ranks_by])
            ranks = ranks if ranks.ndim == 2 else np.column_stack([-ranks, ranks])
            chances = [reply["probabilities"]] if self._calibrates else []
            self._sample.add(np.column_stack([groups, codes, ranks, *chances])[codes >= 0])

    def report(self) -> Report:
        positive = {"positive": self._classes[self._positive]} if len(self._classes) == 2 else {}
        return {"classes": list(self._classes)} | positive | self.measures()

    def measures(self, group: int | None = None) -> Report:
        """Of one group, or of all rows."""
        counted = [(*key[1:], rows) for key, rows in self._counts.items() if group in (None, key[0])]
        labels, answers, rows = np.array(counted, dtype=int).reshape(-1, 3).T
        given = np.bincount(answers, rows, len(self._classes) + 1).astype(int).tolist()
        found: Report = {"rows": int(rows.sum()), "answers": given[:-1]}
        if given[-1]:
            found["outlier_answers"] = given[-1]
        if (known := labels >= 0).any():
            found |= self._counted(labels[known], answers[known], rows[known]) | self._ranked(group)
        return found

    def _counted(self, labels: Vector, answers: Vector, rows: Vector) -> Report:
        count = len(self._classes)
        # A wrong answer needs a place in the matrix even where the label is no class.
        matrix = metrics.confusion_matrix(labels.clip(max=count), answers, labels=range(count + 1), sample_weight=rows)
        totals, right = (np.bincount(labels, weights, count) for weights in (rows, rows * (labels == answers)))
        chosen = matrix.sum(axis=0)
        commonest = int(totals[:count].argmax())
        return {
            "labelled": int(rows.sum()),
            "accuracy": float(metrics.accuracy_score(labels, answers, sample_weight=rows)),
            "balanced_accuracy": float(np.mean(right[totals > 0] / totals[totals > 0])),
            "baseline": {"always": self._classes[commonest], "accuracy": float(totals[commonest] / rows.sum())},
            "confusion": matrix[:count, :count].tolist(),
            "recall": [float(right[c] / totals[c]) if totals[c] else None for c in range(count)],
            "precision": [float(right[c] / chosen[c]) if chosen[c] else None for c in range(count)],
        }

    def _ranked(self, group: int | None) -> Report:
        if not self._ranks_by:
            return {"roc_auc": None}
        count, sample = len(self._classes), self._sample.rows()
        found: Report = {"sampled": len(sample)} if group is None and len(sample) < self._sample.seen else {}
        sample = sample if group is None else sample[sample[:, 0] == group]
        labels, ranks, chances = sample[:, 1].astype(int), sample[:, 2 : 2 + count], sample[:, 2 + count :]
        # Each class is set against all other rows, also those whose label is no class.
        sought = [self._positive] if count == 2 else range(count)
        sizes = np.bincount(labels, minlength=count)
        areas = [metrics.roc_auc_score(labels == c, ranks[:, c]) for c in sought if 0 < sizes[c] < len(labels)]
        found["roc_auc"] = float(np.mean(areas)) if areas else None
        if areas and count == 2 and group is None:
            curve = np.column_stack(metrics.roc_curve(labels == self._positive, ranks[:, self._positive])[:2])
            found["roc_curve"] = curve[np.unique(np.linspace(0, len(curve) - 1, _POINTS).astype(int))].tolist()
        if self._calibrates and len(labels):
            found |= _calibration(labels, chances, self._positive)
        return found


def _calibration(labels: Vector, chances: Dense, positive: int) -> Report:
    """With two classes it is of the positive one's probability, and with more of the largest."""
    count, chances = chances.shape[1], chances.clip(0, 1)
    if count == 2:
        happened, said = labels == positive, chances[:, positive]
        brier = metrics.mean_squared_error(happened, said)
    else:
        happened, said = labels == chances.argmax(1), chances.max(1)
        brier = metrics.mean_squared_error(labels[:, None] == np.arange(count), chances) * count
    observed, stated = calibration_curve(happened, said, n_bins=_BINS, pos_label=True)
    rows = np.bincount(np.searchsorted(np.linspace(0, 1, _BINS + 1)[1:-1], said))
    bins = zip(stated.tolist(), observed.tolist(), rows[rows > 0].tolist(), strict=True)
    return {
        "brier": float(brier),
        "calibration": [{"probability": chance, "observed": share, "rows": size} for chance, share, size in bins],
    }


class _Errors:
    """Running means of one group's rows."""

    def __init__(self) -> None:
        self.rows = self.labelled = 0
        self.answers = self.squared = self.absolute = self.bias = 0.0  # sums
        self.mean = self.scatter = 0.0  # of the labels

    def add(self, labels: Vector, answers: Vector) -> None:
        self.rows += len(answers)
        self.answers += float(answers.sum())
        labels, answers = labels[~np.isnan(labels)], answers[~np.isnan(labels)]
        if not (count := len(labels)):
            return
        self.squared += count * metrics.mean_squared_error(labels, answers)
        self.absolute += count * metrics.mean_absolute_error(labels, answers)
        self.bias += float((answers - labels).sum())
        # Sums of squares would cancel where the labels are large and close together.
        offsets = labels - labels[0]
        step, total = float(labels[0] + offsets.mean()) - self.mean, self.labelled + count
        self.scatter += count * float(offsets.var()) + step**2 * (self.labelled * count / total)
        self.mean += step * (count / total)
        self.labelled = total

    def r2(self) -> float | None:
        """As scikit-learn has it: none for one row, and 1 or 0 where all labels are equal."""
        if self.labelled < 2:
            return None
        return 1 - self.squared / self.scatter if self.scatter else float(not self.squared)


class SearchQuality:
    """A search has no right answers, only a distance to the nearest row. A model may keep that secret."""

    def __init__(self) -> None:
        self._rows, self._total = 0, 0.0

    def add(self, groups: Vector, labels: Vector, reply: dict[str, Any]) -> None:
        for distances in reply["distances"] or ():
            self._rows += 1
            self._total += distances[0]

    def report(self) -> Report:
        return self.measures()

    def measures(self, group: int | None = None) -> Report:
        return {"mean_distance": self._total / self._rows if self._rows else None}


class AmountQuality:
    """For regression."""

    def __init__(self) -> None:
        self._errors: dict[int | None, _Errors] = {}
        self._sample = Sample(_POINTS)

    def add(self, groups: Vector, labels: Vector, reply: dict[str, Any]) -> None:
        answers = np.array(reply["predictions"])
        self._errors.setdefault(None, _Errors()).add(labels, answers)
        for group in np.unique(groups).tolist():
            self._errors.setdefault(group, _Errors()).add(labels[groups == group], answers[groups == group])
        self._sample.add(np.column_stack([labels, answers])[~np.isnan(labels)])

    def report(self) -> Report:
        return self.measures()

    def measures(self, group: int | None = None) -> Report:
        errors = self._errors.get(group, _Errors())
        found: Report = {"rows": errors.rows, "mean_answer": errors.answers / errors.rows if errors.rows else None}
        if count := errors.labelled:
            found |= {
                "labelled": count,
                "r2": errors.r2(),
                "mae": errors.absolute / count,
                "rmse": (errors.squared / count) ** 0.5,
                "bias": errors.bias / count,
            }
            if group is None:
                found["points"] = self._sample.rows().tolist()
        return found


def baseline_warnings(report: Report) -> Iterator[str]:
    if "accuracy" in report and report["accuracy"] <= (baseline := report["baseline"])["accuracy"] < 1:
        yield (
            f"Warning: accuracy is {report['accuracy']:.1%}, no better than the {baseline['accuracy']:.1%} of "
            f"always answering {quoted(baseline['always'])}."
        ) + " Its threshold may give up accuracy on purpose." * ("threshold" in report)
    if report.get("r2") is not None and report["r2"] <= 0:
        yield f"Warning: R2 is {report['r2']:.3f}, no better than always answering the mean."


def quality_for(model: Model, costlier: int | None) -> ClassQuality | AmountQuality | SearchQuality:
    if model.task_type.has_boundary:
        return ClassQuality(model, costlier)
    return AmountQuality() if model.task_type.has_target else SearchQuality()
