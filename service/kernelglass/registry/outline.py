"""What the rules for serving need to know of a model, so that the model itself need not stay in memory."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import lru_cache

from kernelglass.formats.mlserver import ClientDefaults
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.training import metadata_names
from kernelglass.model import Model
from kernelglass.registry.compiling.compiled import Checked
from kernelglass.registry.makeup import Makeup
from kernelglass.tables.spelling import loose_name


@dataclass(frozen=True, eq=False)
class Outline:
    digest: str
    feature_names: tuple[str, ...]
    aliases: tuple[str, ...]  # one for each feature, or none
    makeup: Makeup
    release: str  # what MLServer's settings call the version, if anything
    metadata_names: tuple[str, ...] = ()
    rule_faults: dict[str, str | None] = field(default_factory=dict)  # of the counterfactual rules tried so far
    checked: Checked = frozenset()  # of its compiled copy

    @classmethod
    def of(cls, model: Model, digest: str) -> "Outline":
        aliases = tuple(aliases_of(model.features))
        release = ClientDefaults.of(model).version
        return cls(
            digest, tuple(model.feature_names), aliases, Makeup.of(model), release, metadata_names(model.training)
        )

    @property
    def column_names(self) -> tuple[str, ...]:
        """All that `redact` may name: the features and the kept columns."""
        return tuple(dict.fromkeys(self.feature_names + self.metadata_names))

    def columns_called(self, name: str) -> list[str]:
        kept = [own for own in self.metadata_names if loose_name(own) == loose_name(name)]
        return list(dict.fromkeys(self.features_called(name) + kept))

    def features_called(self, name: str) -> list[str]:
        """The features with this name or alias, or else those that a file's column of this name would be read as."""
        exact, loose = _spellings(self.feature_names, self.aliases)
        return list(dict.fromkeys(exact.get(name) or loose.get(loose_name(name), [])))


@lru_cache(maxsize=256)
def _spellings(names: tuple[str, ...], aliases: tuple[str, ...]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    exact, loose = defaultdict(list), defaultdict(list)
    for spelling, name in zip(names + aliases, names + names, strict=False):
        exact[spelling].append(name)
        loose[loose_name(spelling)].append(name)
    return exact, loose
