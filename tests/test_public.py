"""The public names stay for good. Add to these lists with care, and never take from them."""

import inspect
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args, get_type_hints

import pytest

import kernelglass
from kernelglass import errors, results

ROOT = Path(__file__).parents[1]
NAMES = {
    kernelglass: """Client Evaluation KernelglassError LoadedModel Published create_app evaluate gram load publish
        verify""",
    errors: """DeadlineExceededError DigestMismatchError ErasedError ExplanationsOffError Fault ForbiddenError
        IncompatibleError InvalidInputError KernelglassError ModelFailedError ModelFileError ModelNotFoundError
        NeedsRefitError NotEditableError NotPromotableError NotReadyError OutOfMemoryError OverloadedError
        ReadOnlyError RecordNotFoundError RecordsUnavailableError SettingsError StaleError StorageError TooLargeError
        UnauthorizedError UnknownHostError UnreachableError UnreadableInputError UnsupportedModelError
        VerificationError VersionNotFoundError""",
    results: """Attributions Ballot Baseline Branch Change Contribution Counterfactual Decision Example ExplainResult
        Explanation Label Leaf Neighbor Notice Novelty Others PathStep Pattern PredictResult Reason ReasonsBasis
        Remainder Reply Rest Robustness SparseVector Split StepBack StepValue Sum Term Text Threshold Tie TreePath Value
        Word""",
}
PUBLIC = [getattr(module, name) for module in NAMES for name in module.__all__]


def members(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def classes_in(hint):
    return [hint] * isinstance(hint, type) + [found for inner in get_args(hint) for found in classes_in(inner)]


@pytest.mark.parametrize("module", NAMES, ids=lambda module: module.__name__)
def test_the_names_are_pinned_and_in_the_manual(module):
    assert sorted(module.__all__) == NAMES[module].split()
    section = (ROOT / "docs" / "python.md").read_text().partition("## What is public")[2]
    assert set(module.__all__) <= set(re.findall(r"`(\w+)`", section))


@pytest.mark.parametrize("module", [errors, results], ids=lambda module: module.__name__)
def test_nothing_defined_there_is_public_by_accident(module):
    homes = {name: getattr(getattr(module, name), "__module__", "") for name in members(module)}
    own = {name for name, home in homes.items() if home.startswith(module.__name__)}
    assert own <= set(module.__all__)


def test_the_members_of_the_public_classes():
    assert members(kernelglass.load(ROOT / "models" / "spirals")) == ["card", "examples", "explain", "predict"]
    assert members(kernelglass.Published("m", 1, Path())) == ["name", "path", "version"]
    with kernelglass.Client("http://127.0.0.1:8000") as client:  # connects only when it is called
        assert members(client) == [
            "card",
            "close",
            "edit",
            "erase",
            "examples",
            "explain",
            "models",
            "outcomes",
            "predict",
            "promote",
            "push",
            "records",
            "timeline",
        ]


def test_every_type_of_ours_in_a_public_signature_is_public():
    classes = [thing for thing in PUBLIC if inspect.isclass(thing)]
    methods = [getattr(cls, name) for cls in classes for name in members(cls)]
    annotated = classes + [thing for thing in PUBLIC + methods if inspect.isfunction(thing)]
    used = {cls for thing in annotated for hint in get_type_hints(thing).values() for cls in classes_in(hint)}
    ours = {cls for cls in used if cls.__module__.startswith("kernelglass")}
    assert {kernelglass.LoadedModel, kernelglass.Published, results.Term} <= ours <= set(classes)


def documented_callables():
    methods = [getattr(cls, name) for cls in PUBLIC if inspect.isclass(cls) for name in members(cls)]
    functions = dict.fromkeys(thing for thing in PUBLIC + methods if inspect.isfunction(thing))
    return [*functions, kernelglass.Client, kernelglass.Published]  # users make no other class


@pytest.mark.parametrize("thing", documented_callables(), ids=lambda thing: thing.__qualname__)
def test_a_docstring_describes_each_parameter_and_no_other(thing):
    purpose, _, arguments = inspect.getdoc(thing).partition("\nArgs:\n")
    assert purpose.strip()
    parameters = [name for name in inspect.signature(thing).parameters if name != "self"]
    assert re.findall(r"^    \**(\w+): \S", arguments, re.MULTILINE) == parameters


def test_a_bare_import_reaches_and_lists_the_public_names():
    code = "import kernelglass as k; k.results.Term, k.errors.Fault; print(*dir(k))"
    listed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert set(listed) == {*kernelglass.__all__, "__version__", "errors", "results"}


def test_changing_a_card_leaves_the_model_alone():
    model = kernelglass.load(ROOT / "models" / "spirals")
    model.card["provenance"].clear()
    assert model.card["provenance"]
