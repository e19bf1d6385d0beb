"""scikit-learn's naive Bayes classifiers."""

from typing import NoReturn

import numpy as np

from kernelglass.core.arrays import Vector, all_finite
from kernelglass.families.naive_bayes.model import CountingBayes, GaussianBayes
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.readers import Reader
from kernelglass.inputs.steps.binning import Binarize
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import Step


@np.errstate(divide="ignore", invalid="ignore")
def _gaussian(fitted: Fitted) -> tuple[GaussianBayes, None]:
    count = _class_count(fitted)
    log_priors = _checked_priors(fitted, np.log(fitted.floats("class_prior_", count)))
    means = fitted.floats("theta_", count, None)
    variances = fitted.floats("var_" if fitted.release >= (1, 0) else "sigma_", *means.shape)
    if not (variances > 0).all():
        fitted.refuse("a variance of 0", "Fit it with var_smoothing above 0, on rows that are not all the same.")
    return GaussianBayes(log_priors, means, variances), None


def _counting(fitted: Fitted) -> tuple[CountingBayes, None]:
    count, variant = _class_count(fitted), fitted.title.removesuffix("NB").lower()
    # The complement variant stores a prior, and predicts without it.
    log_priors = np.zeros(count) if variant == "complement" else fitted.floats("class_log_prior_", count)
    log_likelihoods = fitted.floats("feature_log_prob_", count, None)
    if not all_finite(log_likelihoods) or (variant == "bernoulli" and (np.exp(log_likelihoods) >= 1).any()):
        fitted.refuse("a likelihood of exactly 0 or 1", "Its logarithm is infinite. Fit it with a larger alpha.")
    rows = fitted.floats("class_count_", count)
    means = fitted.floats("feature_count_", *log_likelihoods.shape) / np.where(rows > 0, rows, 1)[:, None]
    return CountingBayes(variant, _checked_priors(fitted, log_priors), log_likelihoods, means.max(axis=0)), None


def _class_count(fitted: Fitted) -> int:
    count = len(fitted.classes())
    if count < 2:
        fitted.refuse("a single class", "Fit it on rows of two or more classes.")
    return count


def _checked_priors(fitted: Fitted, log_priors: Vector) -> Vector:
    if not all_finite(log_priors):
        advice = "Its logarithm is infinite. Give each class some rows and a prior above 0, or fit without that class."
        fitted.refuse("a class with a prior of 0", advice)
    return log_priors


def _binarizing(fitted: Fitted, columns: list[Column], tracer: Tracer) -> tuple[Step, list[Column]]:
    if fitted["binarize"] is None:
        return Chain(), columns
    return Binarize(fitted.number("binarize")), tracer.as_complete_numbers(columns)


def _refuse_categorical(fitted: Fitted) -> NoReturn:
    fitted.refuse("this variant of naive Bayes", "Fit MultinomialNB behind a OneHotEncoder, which comes close to it.")


READERS = {
    "sklearn.naive_bayes.GaussianNB": Reader(_gaussian),
    "sklearn.naive_bayes.MultinomialNB": Reader(_counting),
    "sklearn.naive_bayes.ComplementNB": Reader(_counting),
    "sklearn.naive_bayes.BernoulliNB": Reader(_counting, _binarizing),
    "sklearn.naive_bayes.CategoricalNB": Reader(_refuse_categorical),
}
