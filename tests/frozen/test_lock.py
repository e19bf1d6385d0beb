"""The lock file takes growth and refuses every other change."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from tests.frozen.lock import grown
from tests.frozen.stored_parts import describe

SCALE = {"types": ["int"], "default": 1}
MODE = {"types": ["str 'mean'", "str 'sum'"]}
CLIP = {"types": ["bool"], "default": False, "later": True}
LOCK = {"step": {"scale": SCALE, "mode": MODE, "clip": CLIP}}


def with_fields(**fields):
    return {"step": {name: field for name, field in (LOCK["step"] | fields).items() if field is not None}}


def test_a_class_is_described_in_stored_types():
    @dataclass
    class Step:
        mode: Literal["sum", "mean"]
        knots: tuple[np.ndarray | None, ...]
        limit: float = np.inf

    assert describe(Step) == {
        "mode": MODE,
        "knots": {"types": ["tuple of array", "tuple of null"]},
        "limit": {"types": ["float"], "default": {"float": "inf"}},
    }


@pytest.mark.parametrize(
    "parts",
    [
        LOCK | {"other": {"mode": MODE}},
        with_fields(wrap=CLIP),
        with_fields(scale=SCALE | {"types": ["int", "null"]}),
        with_fields(mode={"types": ["str 'max'", *MODE["types"]]}),
    ],
)
def test_growth_is_recorded(parts):
    assert grown(LOCK, parts) == parts != LOCK


def test_a_wider_type_is_added_to_those_that_it_takes():
    lock = grown(LOCK, with_fields(scale=SCALE | {"types": ["float"]}, mode={"types": ["str"]}))
    assert lock == with_fields(scale=SCALE | {"types": ["float", "int"]}, mode={"types": ["str", *MODE["types"]]})


@pytest.mark.parametrize(
    ("parts", "complaint"),
    [
        ({"renamed": LOCK["step"]}, "the tag step is gone"),
        (with_fields(mode=None), "step.mode is gone"),
        (with_fields(shift=SCALE), "step.shift is new"),
        (with_fields(scale=SCALE | {"default": True}), "must keep the default 1"),
        (with_fields(scale={"types": ["int"]}), "must keep the default 1"),
        (with_fields(clip={"types": ["bool"], "default": False}), "must stay later"),
        (with_fields(scale=SCALE | {"types": ["tuple of int"]}), "no longer takes int"),
        (with_fields(mode={"types": ["str 'sum'"]}), "no longer takes str 'mean'"),
    ],
)
def test_any_other_change_is_refused(parts, complaint):
    with pytest.raises(ValueError, match=complaint):
        grown(LOCK, parts)
