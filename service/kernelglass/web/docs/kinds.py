"""The replies whose fields depend on the model's `kind`, as unions that a generated client can narrow on it."""

from dataclasses import make_dataclass
from functools import cache
from types import GenericAlias
from typing import Literal

from kernelglass.results import ExplainResult
from kernelglass.results.fields import about
from kernelglass.results.replies import card_types, explanation_types
from kernelglass.web.docs.schemas import COMPONENTS, JsonSchema, schema_of


@cache
def card_schema() -> JsonSchema:
    variants = {kind: _of_kind(kind, card.__name__, card) for kind, card in card_types().items()}
    return _union("Card", "What a model is and what it takes.", variants)


@cache
def explain_result_schema() -> JsonSchema:
    variants = {}
    for kind, explanation in explanation_types().items():
        name = kind.title().replace("_", "") + "ExplainResult"
        explanations = ("explanations", GenericAlias(list, explanation), about("One for each instance."))
        variants[kind] = _of_kind(kind, name, ExplainResult, explanations)
    return _union("ExplainResult", "The reply of /explain.", variants)


def _of_kind(kind: str, name: str, base: type, *fields: tuple[str, object, object]) -> type:
    kind_field = ("kind", Literal[kind], about("The family of the model."))
    return make_dataclass(name, [kind_field, *fields], bases=(base,), namespace={"__doc__": base.__doc__}, kw_only=True)


def _union(name: str, description: str, variants: dict[str, type]) -> JsonSchema:
    references = {kind: schema_of(variant)["$ref"] for kind, variant in variants.items()}
    COMPONENTS[name] = {
        "description": description,
        "oneOf": [{"$ref": reference} for reference in references.values()],
        "discriminator": {"propertyName": "kind", "mapping": references},
    }
    return {"$ref": f"#/components/schemas/{name}"}
