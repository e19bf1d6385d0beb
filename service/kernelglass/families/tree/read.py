"""scikit-learn's single decision trees."""

from dataclasses import replace

import numpy as np

from kernelglass.core.arrays import Dense, Vector, all_finite, divide_rows
from kernelglass.families.tree.model import LEAF, Tree, are_whole
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.readers import Reader

TASKS = {
    f"sklearn.tree._classes.{family}{ending}": task
    for family in ("DecisionTree", "ExtraTree")
    for ending, task in (("Classifier", "classification"), ("Regressor", "regression"))
}


def map_tree(fitted: Fitted) -> tuple[Tree, None]:
    stored, task = fitted.child("tree_", fitted["tree_"]), TASKS[fitted.class_name]
    if fitted.number("n_outputs_") != 1:
        fitted.refuse("more than one output", "Fit one model for each target column.")
    fitted.expect(isinstance(stored["nodes"], Record) and isinstance(stored["nodes"].state, dict), "tree_.nodes")
    nodes = stored.child("nodes", stored["nodes"])
    children = np.stack([nodes.integers("left_child"), nodes.integers("right_child")], axis=1)
    count, is_leaf = len(children), children[:, 0] == LEAF
    fitted.expect(stored.number("node_count") == count, "tree_.node_count")
    classifies = task == "classification"
    # A classifier's values are weighted counts before release 1.4, and shares from then on.
    values = stored.floats("values", count, 1, len(fitted.classes()) if classifies else 1)[:, 0]
    thresholds, takes_missing = nodes.floats("threshold", count), _takes_missing(fitted)
    tree = Tree(
        task=task,
        width=int(fitted.number("n_features_in_" if fitted.get("n_features_in_") else "n_features_")),
        children=children,
        columns=np.where(is_leaf, 0, nodes.integers("feature")),
        thresholds=np.where(np.isnan(thresholds), -np.inf, thresholds),  # no number is at most NaN
        missing_left=nodes.integers("missing_go_to_left") != 0 if takes_missing else np.zeros(count, dtype=bool),
        takes_missing=takes_missing,
        rows=nodes.integers("n_node_samples"),
        answers=values.argmax(axis=1) if classifies else values[:, 0].copy(),
        shares=divide_rows(values, values.sum(axis=1)) if classifies else np.zeros((count, 0)),
    )
    tree.check()  # before anything walks it
    if classifies and fitted.get("class_weight") is not None and not tree.counts_rows_alike:
        tree = replace(tree, counts=_counts(tree, nodes.floats("weighted_n_node_samples", count)))
    return tree, None


@np.errstate(all="ignore")
def _counts(tree: Tree, weights: Vector) -> Dense | None:
    """Each class's rows at each node. None unless one weight for each class accounts for every node's rows."""
    by_class = tree.shares * weights[:, None]
    present = by_class[0] > 0  # the fit skips a class of weight 0
    of_root = by_class[:, present] / by_class[0, present]
    if not of_root.size or not all_finite(of_root):
        return None
    totals, _, rank, _ = np.linalg.lstsq(of_root, tree.rows.astype(np.float64), rcond=1e-9)
    counts = np.zeros_like(by_class)
    counts[:, present] = of_root * totals
    if rank < len(totals) or not are_whole(counts) or not np.allclose(np.abs(counts).sum(axis=1), tree.rows, 0, 0.1):
        return None
    return np.rint(counts).astype(np.int64)


def _takes_missing(fitted: Fitted) -> bool:
    """Whether its own release would predict for a row with NaN."""
    release, splitter = fitted.release, fitted.get("splitter")
    if release < (1, 3):
        return False
    if release < (1, 9) and (fitted.get("monotonic_cst") is not None or fitted.get("criterion") == "absolute_error"):
        return False
    if release >= (1, 6) and fitted.title.startswith("ExtraTree"):
        return bool(splitter == "random")
    return release >= (1, 6) or bool(splitter == "best")


READERS = dict.fromkeys(TASKS, Reader(map_tree))
