"""What a model is made of, and which of an earlier version's pieces it lacks."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

from kernelglass.core.parts import walk
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.step import Step
from kernelglass.inputs.wider import AppendSurplus
from kernelglass.model import Model
from kernelglass.model.scaling_check import splits_raw_values

_CHAIN = "preprocessor"
# By a piece's class, so that one scaler may take the place of another. Any other class is a kind of its own.
_KINDS = {
    "scaler": re.compile(r"Scaler|Normalizer|(Quantile|Power)Transformer"),
    "imputer": re.compile(r"Imputer"),
    "encoder": re.compile(r"Encoder"),
    "vectorizer": re.compile(r"Vectorizer"),
    "projection": re.compile(r"PCA|SVD|ICA|Projection|FactorAnalysis|Discriminant"),
    "feature selector": re.compile(r"Select|RFE|VarianceThreshold"),
    _CHAIN: re.compile(r"Pipeline|ColumnTransformer|FeatureUnion"),
}


@dataclass(frozen=True)
class Makeup:
    steps: Counter[type]  # all that come before the estimator, whether its own or those of pieces
    transformers: Counter[str]  # the kinds of the pieces that come before the estimator
    chains: int  # the Pipelines and the like, be they the estimator or a piece, which may hold any step
    roles: Counter[str]  # how many files have a piece in each role
    files: frozenset[str]  # the names of those that it was joined from, if it was
    has_range_file: bool
    task: str
    classes: tuple[object, ...]
    named: bool
    scales_target: bool
    splits_raw_values: bool  # so it was fitted without a scaler

    @classmethod
    def of(cls, model: Model) -> "Makeup":
        parts = walk((model.preprocessing, *(member.preprocessing for member in model.members)))
        steps = Counter(type(part) for part in parts if isinstance(part, Step))
        del steps[Chain], steps[AppendSurplus]  # neither is a step of the user's
        pieces = _pieces_of(model)
        transformers = Counter(_kind(title) for _, role, title in pieces if role == "transformer")
        has_range_file = bool(steps) and model.provenance.get("library") == "LIBSVM"
        if has_range_file:
            transformers = Counter(["scaler"])
        if transformers:
            chains = sum(_kind(title) == _CHAIN for _, _, title in pieces)
        else:
            chains = int(bool(steps) and all(role != "column_encoder" for _, role, _ in pieces))
        return cls(
            steps=steps,
            transformers=transformers,
            chains=chains,
            roles=Counter(role for _, role in {(file, role) for file, role, _ in pieces}),
            files=frozenset(file for file, _, _ in pieces),
            has_range_file=has_range_file,
            task=model.task,
            classes=model.classes,
            named=model.named,
            scales_target=model.target is not None,
            splits_raw_values=splits_raw_values(model.members[0].estimator),
        )

    @property
    def is_bare(self) -> bool:
        """Whether the estimator takes the input as it comes."""
        return not self.steps

    def lacks(self, earlier: "Makeup") -> list[str]:
        """The kinds of piece that `earlier` has, where nothing here does their job."""
        kinds = []
        if self.chains <= earlier.chains:  # otherwise the steps have moved into a Pipeline
            if not earlier.steps <= self.steps:
                kinds += list(earlier.transformers - self.transformers)
            if self.splits_raw_values and "scaler" in kinds:
                kinds.remove("scaler")
            if earlier.roles["column_encoder"] > self.roles["column_encoder"]:
                kinds.append("encoder for a column")
        missing = earlier.roles.keys() - self.roles.keys()
        has_own_labels = self.classes == earlier.classes or any(isinstance(label, str) for label in self.classes)
        if "labels" in missing and self.classes and not has_own_labels:
            kinds.append("label encoder")
        if "target_scaler" in missing and self.task == "regression" and not self.scales_target:
            kinds.append("target scaler")
        if "columns" in missing and not self.named:
            kinds.append("list of columns")
        return kinds


def _pieces_of(model: Model) -> list[tuple[str, str, str]]:
    """The file's name, the role and the class of each. In a native artifact, provenance may hold anything."""
    listed = model.provenance.get("pieces")
    pieces = [piece for piece in listed if isinstance(piece, dict)] if isinstance(listed, list | tuple) else []
    return [
        (PurePath(str(piece.get("name")).partition(":")[0]).name, str(piece.get("role")), str(piece.get("class")))
        for piece in pieces
    ]


def _kind(title: str) -> str:
    return next((kind for kind, classes in _KINDS.items() if classes.search(title)), title)
