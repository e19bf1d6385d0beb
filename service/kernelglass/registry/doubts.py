"""When it is not sure what a model's settings mean to hide, all its training values are hidden."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Literal

from kernelglass.core.quoting import quoted
from kernelglass.registry.feature_names import fitted_to, likely_feature
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.outline import Outline
from kernelglass.registry.protection import shows_more
from kernelglass.registry.stray_settings import Stray

_EFFECT = "all training values are hidden"
_ADVICE = {
    "empty": "Its copy may have stalled. Write its settings or, if there is nothing to hide, delete it.",
    "refused": "Correct it to show them again.",
}


def despite_files(
    name: str, settings: ModelSettings, strays: Iterable[Stray], fault: Literal["empty", "refused"] | None
) -> tuple[ModelSettings, list[str]]:
    """The settings to go by and the reasons, given the stray files and what is wrong with the model's own."""
    careful, notes = settings, []
    if fault:
        careful = replace(careful, redact="*")
        notes.append(f"{name}.toml is {fault}, so {_EFFECT}. {_ADVICE[fault]}")
    for stray in strays:
        if shows_more(settings, stray.hides):
            careful = replace(careful, redact="*", explain=careful.explain and stray.hides.explain)
            notes.append(f"{stray.place} is not read and may be meant to hide data, so {_EFFECT}. {_where(name)}")
    return careful, notes


def idle_files(name: str, settings: ModelSettings, strays: Iterable[Stray]) -> list[str]:
    """A warning for each stray file that would hide no more than `settings` do."""
    return [f"{stray.place} has no effect. {_where(name)}" for stray in strays if not shows_more(settings, stray.hides)]


def _where(name: str) -> str:
    return f"A model's settings belong in {name}.toml, beside its file or folder. Move them there."


def for_version(
    name: str, settings: ModelSettings, outline: Outline, versions: Collection[Outline]
) -> tuple[ModelSettings, list[str]]:
    """The settings in this version's own names, and why they hide everything if a feature may have been renamed."""
    own = fitted_to(outline, settings)
    shown = [feature for feature in outline.column_names if feature not in own.redact] if own.redact != "*" else []
    notes = []
    for feature in absent_from(outline, settings) if shown else []:
        if advice := _why_in_doubt(feature, shown, outline, versions):
            subject = f'{name}.toml: "redact" names {quoted(feature)}, which this version does not have'
            notes.append(f"{subject}, so {_EFFECT}. {advice}")
    return replace(own, redact="*") if notes else own, notes


def absent_from(outline: Outline, settings: ModelSettings) -> list[str]:
    """The names in `redact` that this version does not have."""
    names = () if settings.redact == "*" else settings.redact
    return [name for name in names if not outline.columns_called(name)]


def _why_in_doubt(feature: str, shown: list[str], outline: Outline, versions: Collection[Outline]) -> str | None:
    """A feature cannot be among those `shown` under a new name if a version has both it and all of them."""
    having = [other for other in versions if other.columns_called(feature)]
    unknown = [[each for each in shown if not other.columns_called(each)] for other in having]
    if not unknown:
        return likely_feature(feature, [outline])
    if suspects := min(unknown, key=len):
        listed = ", ".join(map(quoted, suspects[:5])) + (" and more" if len(suspects) > 5 else "")
        return f"It may have been renamed. List {listed} too, or remove that name and the versions that have it."
    return None
