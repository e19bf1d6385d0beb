"""What spoke for an answer and against it, in one form for every kind of model."""

from dataclasses import dataclass

from kernelglass.results.fields import Label, Value, about, optional


@dataclass(kw_only=True)
class Reason:
    """One feature, word or pattern, and which way it moved the answer."""

    feature: str | None = about("Its name; null for a column that mixes several.")
    value: Value = optional("The instance's own. Left out for a text and for a redacted feature.")
    word: str | None = optional("In a text: the word or n-gram.")
    absent: bool | None = optional("True if the text lacks that word, so that it is its absence that counts.")
    pattern: str | None = optional("In a string, tree or graph: the substring, fragment or path.")
    column: str | None = optional("The name of a column of model space that mixes several features.")
    effect: float = about("Above 0 speaks for the prediction, or raises a regression's answer.")


@dataclass(kw_only=True)
class ReasonsBasis:
    """What the reasons are measured against."""

    rival: Label | None = about("The closest other answer; null in regression, or if it is all other classes together.")
    baseline: str | None = about("The `source` of the attributions' baseline; null where they have none.")
    exact: bool = about("Whether the effects are exact Shapley values of the number that decides.")
    arbitrary: bool | None = optional("True if the baseline is zero, and that is not known to be a typical case.")
