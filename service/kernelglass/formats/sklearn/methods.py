"""An attribute of an object hides its class's method of that name, and then scikit-learn runs other code."""

from typing import Any

# The methods that run on the way to an answer. Their private forms, with a leading underscore, count too.
_METHODS = frozenset(
    """predict predict_proba predict_proba_lr linear_predictor
    predict_log_proba decision_function score_samples transform inverse_transform
    kneighbors radius_neighbors kneighbors_reduce_func radius_neighbors_reduce_func
    dense_predict sparse_predict dense_predict_proba sparse_predict_proba dense_decision_function
    sparse_decision_function compute_kernel validate_for_predict validate_data validate_input check_input check_X
    get_support get_support_mask transform_col transform_indicator concatenate_indicator
    build_analyzer build_preprocessor build_tokenizer decode get_stop_words word_ngrams char_ngrams char_wb_ngrams
    count_vocab iter hstack apply""".split()  # noqa: SIM905
)


def replaced_method(state: Any) -> str | None:
    """The first such attribute among an object's."""
    names = (name for name in state if isinstance(name, str)) if isinstance(state, dict) else ()
    return next((name for name in names if name.removeprefix("_") in _METHODS), None)
