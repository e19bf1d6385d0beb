"""The features that a model's settings name, found in each version however that spells them."""

from collections.abc import Callable, Collection
from dataclasses import replace
from difflib import get_close_matches

from kernelglass.core.quoting import quoted
from kernelglass.errors import ModelFileError
from kernelglass.explain.counterfactual.recourse import fault_of, single_rules
from kernelglass.model import Model
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.outline import Outline
from kernelglass.tables.spelling import loose_name


def fitted_to(outline: Outline, settings: ModelSettings) -> ModelSettings:
    """The settings in this version's own names. A name that it does not have stays as it is."""

    def own(names: tuple[str, ...], called: Callable[[str], list[str]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for name in names for each in called(name) or [name]))

    rules = dict(settings.counterfactual)
    for key in rules.keys() & {"directions", "allowed"}:
        rules[key] = {_subject(outline, name, rules[key]): rule for name, rule in rules[key].items()}
    redact = settings.redact if settings.redact == "*" else own(settings.redact, outline.columns_called)
    return replace(
        settings, redact=redact, immutable=own(settings.immutable, outline.features_called), counterfactual=rules
    )


def unmatched(name: str, settings: ModelSettings, outline: Outline) -> list[str]:
    """A warning for each feature that a counterfactual's rules name and this version does not have."""
    missing = [
        ("immutable", name, "holds nothing still") for name in settings.immutable if not outline.features_called(name)
    ]
    for key in "directions", "allowed":
        for feature in settings.counterfactual.get(key, ()):
            if not (outline.features_called(feature) or _groups_called(outline, feature)):
                missing.append((key, feature, "has no effect"))
    return [
        f'{name}.toml: "{key}" names {quoted(feature)}, which this version does not have, so here it {effect}. '
        "If the feature was renamed, add its new name."
        for key, feature, effect in missing
    ]


def complaint_about(
    name: str, settings: ModelSettings, versions: Collection[Outline], open_model: Callable[[str], Model]
) -> str | None:
    """Why the settings fit none of the model's `versions`, if they do not.

    One version is enough: otherwise a rollback would be refused over a feature that only the newer version has.
    """
    for feature in settings.immutable:
        if not any(outline.features_called(feature) for outline in versions):
            hint = likely_feature(feature, versions)
            return f'{name}.toml: "immutable" names the unknown feature "{feature}". {hint}'
    for rule in single_rules(settings.counterfactual):
        faults = [_fault(outline, replace(settings, counterfactual=rule), open_model) for outline in versions]
        if all(faults):
            return f"[counterfactual] in {name}.toml: {faults[-1] if faults else 'no version is ready.'}"
    return None


def _fault(outline: Outline, settings: ModelSettings, open_model: Callable[[str], Model]) -> str | None:
    """Only the model itself can tell, so it is opened once for each rule."""
    own = fitted_to(outline, settings)
    hidden = outline.feature_names if own.redact == "*" else own.redact
    question = repr((own.counterfactual, own.redact))
    if question not in outline.rule_faults:
        try:
            outline.rule_faults[question] = fault_of(own.counterfactual, open_model(outline.digest), hidden)
        except (OSError, ModelFileError):
            return "it cannot be checked until the model has been compiled again."
    return outline.rule_faults[question]


def likely_feature(name: str, versions: Collection[Outline]) -> str:
    """Advice for a name that no feature has."""
    close = get_close_matches(name, {feature for outline in versions for feature in outline.column_names}, n=1)
    return f'Did you mean "{close[0]}"?' if close else "Use the names that the model was fitted with."


def _groups_called(outline: Outline, name: str) -> list[str]:
    """Dummies go by their prefix."""
    prefixes = {own[:at] for own in outline.feature_names for at, letter in enumerate(own) if letter == "_"}
    return [name] if name in prefixes else [prefix for prefix in prefixes if loose_name(prefix) == loose_name(name)]


def _subject(outline: Outline, name: str, taken: Collection[str]) -> str:
    """The one feature or group of dummies that a rule is about, unless that has a rule under its own name."""
    meant = outline.features_called(name) or _groups_called(outline, name)
    return meant[0] if len(meant) == 1 and meant[0] not in taken else name
