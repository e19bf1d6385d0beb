"""Training examples, and vectors in model space."""

from dataclasses import dataclass
from typing import Any

from kernelglass.results.fields import Label, Value, about, optional


@dataclass(kw_only=True)
class SparseVector:
    """A vector that is very wide, by its non-zero entries."""

    size: int = about("The vector's full length.")
    indices: list[int] = about("Positions of the non-zero entries, ascending.")
    values: list[float | None] = about("Those entries; null where a value is missing.")


@dataclass(kw_only=True)
class Example:
    """A training example that took part in a decision."""

    training_row: int | None = about("Its row in the training data, from 0; null where the file cannot say.")
    id: Value = about("Its id in the attached training data.")
    label: Label | None = about("Its class, or its target in regression; null where not known.")
    target: float | None = optional("With a transformed target: `label` is transformed, and this is not.")
    metadata: dict[str, Value] | None = optional("Its kept columns, if the model has any. Redacted ones are left out.")
    features: dict[str, Value | dict[str, Any]] | None = optional(
        "Its values in the user's own units; null where not known. Only a graph is an object, in node-link form."
    )
    maybe_imputed: dict[str, Value] | None = optional(
        "Features shown as null because an imputer or a clipping scaler may have put this value there."
    )
    heaviest_terms: dict[str, list[str]] | None = optional("For each text that is not known, its weightiest terms.")
    vector: list[float | None] | SparseVector | None = optional("The example in model space.")
