"""The features that a model's settings name, found in each version however that spells them."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from kernelglass.explain.counterfactual.recourse import fault_of, single_rules
from kernelglass.inputs.aliases import aliases_of
from kernelglass.inputs.notes import quoted
from kernelglass.model import Model
from kernelglass.registry.model_settings import ModelSettings
from kernelglass.tables.spelling import loose_name


def fitted_to(model: Model, settings: ModelSettings) -> ModelSettings:
    """The settings in this version's own names. A name that it does not have stays as it is."""

    def own(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for name in names for each in meant_by(model, name) or [name]))

    rules = dict(settings.counterfactual)
    for key in rules.keys() & {"directions", "allowed"}:
        rules[key] = {_subject(model, name, rules[key]): rule for name, rule in rules[key].items()}
    redact = settings.redact if settings.redact == "*" else own(settings.redact)
    return replace(settings, redact=redact, immutable=own(settings.immutable), counterfactual=rules)


def unmatched(name: str, settings: ModelSettings, model: Model) -> list[str]:
    """A warning for each feature that a counterfactual's rules name and this version does not have."""
    missing = [("immutable", name, "holds nothing still") for name in settings.immutable if not meant_by(model, name)]
    for key in "directions", "allowed":
        for feature in settings.counterfactual.get(key, ()):
            if not (meant_by(model, feature) or _groups_meant_by(model, feature)):
                missing.append((key, feature, "has no effect"))
    return [
        f'{name}.toml: "{key}" names {quoted(feature)}, which this version does not have, so here it {effect}. '
        "If the feature was renamed, add its new name."
        for key, feature, effect in missing
    ]


def complaint_about(name: str, settings: ModelSettings, versions: Collection[Model]) -> str | None:
    """Why the settings fit none of the model's `versions`, if they do not.

    One version is enough: otherwise a rollback would be refused over a feature that only the newer version has.
    """
    for feature in settings.immutable:
        if not any(meant_by(model, feature) for model in versions):
            hint = likely_feature(feature, versions)
            return f'{name}.toml: "immutable" names the unknown feature "{feature}". {hint}'
    for rule in single_rules(settings.counterfactual):
        faults = [_fault(model, replace(settings, counterfactual=rule)) for model in versions]
        if all(faults):
            return f"[counterfactual] in {name}.toml: {faults[-1] if faults else 'no version is ready.'}"
    return None


def _fault(model: Model, settings: ModelSettings) -> str | None:
    own = fitted_to(model, settings)
    return fault_of(own.counterfactual, model, model.feature_names if own.redact == "*" else own.redact)


def likely_feature(name: str, versions: Collection[Model]) -> str:
    """Advice for a name that no feature has."""
    close = get_close_matches(name, {feature for model in versions for feature in model.feature_names}, n=1)
    return f'Did you mean "{close[0]}"?' if close else "Use the names that the model was fitted with."


def meant_by(model: Model, name: str) -> list[str]:
    """The features with this name or alias, or else those that a file's column of this name would be read as."""
    exact, loose = _spellings(tuple(model.feature_names), tuple(aliases_of(model.features)))
    return list(dict.fromkeys(exact.get(name) or loose.get(loose_name(name), [])))


@lru_cache(maxsize=256)  # the settings are checked at every look at the folder
def _spellings(names: tuple[str, ...], aliases: tuple[str, ...]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    exact, loose = defaultdict(list), defaultdict(list)
    for spelling, name in zip(names + aliases, names + names, strict=False):
        exact[spelling].append(name)
        loose[loose_name(spelling)].append(name)
    return exact, loose


def _groups_meant_by(model: Model, name: str) -> list[str]:
    """Dummies go by their prefix."""
    prefixes = {own[:at] for own in model.feature_names for at, letter in enumerate(own) if letter == "_"}
    return [name] if name in prefixes else [prefix for prefix in prefixes if loose_name(prefix) == loose_name(name)]


def _subject(model: Model, name: str, taken: Collection[str]) -> str:
    """The one feature or group of dummies that a rule is about, unless that has a rule under its own name."""
    meant = meant_by(model, name) or _groups_meant_by(model, name)
    return meant[0] if len(meant) == 1 and meant[0] not in taken else name
