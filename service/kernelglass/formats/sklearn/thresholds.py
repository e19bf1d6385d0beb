"""The cut of a FixedThresholdClassifier or a TunedThresholdClassifierCV."""

from typing import Any

from kernelglass.formats.records import Name
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.wrappers import FIXED_THRESHOLD, TUNED_THRESHOLD, layers
from kernelglass.model import Model
from kernelglass.model.deciding.threshold import Threshold

# The metrics whose pos_label is 1 unless it is given. scikit-learn's others have none, which means the later class.
_ABOUT_ONE = ("average_precision_score", "f1_score", "fbeta_score", "jaccard_score", "precision_score", "recall_score")


def threshold_of(root: Fitted, model: Model) -> Threshold | None:
    wrapper = _wrapper(root)
    if wrapper is None:
        return None
    if reason := model.why_no_threshold():
        wrapper.refuse("this estimator inside it", f"{reason.capitalize()}.")
    method = wrapper.option("response_method", ("auto", "predict_proba", "decision_function"))
    by_probability = model.traits.probabilities if method == "auto" else method == "predict_proba"
    if not (model.traits.probabilities if by_probability else model.traits.scores):
        wrapper.refuse(f'response_method="{method}" for an estimator without that method', 'Use "auto".')
    if wrapper.class_name == TUNED_THRESHOLD:
        value, label = wrapper.number("best_threshold_"), _tuned_label(wrapper)
    elif isinstance(wrapper["threshold"], str):
        wrapper.option("threshold", ("auto",))
        value, label = 0.5 if by_probability else 0.0, wrapper["pos_label"]
    else:
        value, label = wrapper.number("threshold"), wrapper["pos_label"]
    if label is not None and not (isinstance(label, str | int | float) and label in model.classes):
        wrapper.refuse(f"pos_label={shown(label)}, which is none of its classes,", "Give one of them.")
    positive = 1 if label is None else model.classes.index(label)
    return Threshold(value, positive, "probability" if by_probability else "score")


def positive_is_guessed(root: Fitted) -> bool:
    """A metric of the user's own may have a default for pos_label. That is in its code, and not in the file."""
    wrapper = _wrapper(root)
    if wrapper is None or wrapper.class_name != TUNED_THRESHOLD:
        return False
    options, metric = _scoring(wrapper)
    return "pos_label" not in options and not metric.startswith("sklearn.metrics.")


def _wrapper(root: Fitted) -> Fitted | None:
    """Whatever stands around one asks it for probabilities or scores, so only the outermost counts."""
    return next((layer for layer in layers(root) if layer.class_name in (FIXED_THRESHOLD, TUNED_THRESHOLD)), None)


def _scoring(tuned: Fitted) -> tuple[dict[str, Any], str]:
    """The options of its metric, and the metric's full name."""
    scorer = tuned.child("scorer", tuned["_curve_scorer"])
    options, metric = scorer["_kwargs"], scorer["_score_func"]
    tuned.expect(isinstance(options, dict), "its scorer")
    return options, metric.name if isinstance(metric, Name) else ""


def _tuned_label(tuned: Fitted) -> Any:
    options, metric = _scoring(tuned)
    about_one = metric.startswith("sklearn.metrics.") and metric.rpartition(".")[2] in _ABOUT_ONE
    return options.get("pos_label", 1 if about_one else None)
