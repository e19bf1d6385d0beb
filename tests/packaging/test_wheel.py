"""What a user gets from the wheel and the sdist."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ROOT = Path(__file__).parents[2]
DEMOS = [
    "penguins-additive",
    "penguins-knn",
    "penguins-logistic",
    "penguins-mass",
    "penguins-svm",
    "penguins-tree",
    "promoters",
    "sentences",
    "small-molecules",
    "spirals",
    "support-tickets",
]
DEMO_FILES = {"README.md", *(f"{name}.toml" for name in DEMOS)} | {
    f"{name}/1/{path.name}" for name in DEMOS for path in (ROOT / "models" / name / "1").iterdir()
}


def build(target: str, project: Path) -> Path:
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", target]
    subprocess.run(command, cwd=project, check=True)
    (archive,) = (project / target).iterdir()
    return archive


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A copy of the project in which a user keeps a model of their own."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]:
        shutil.copy(ROOT / name, folder)
    for name in ["service", "scripts"]:
        shutil.copytree(ROOT / name, folder / name)
    for name in DEMO_FILES:
        (folder / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / "models" / name, folder / "models" / name)
    shutil.copytree(folder / "models" / "spirals" / "1", folder / "models" / "spirals" / "10")
    (folder / "models" / "private.joblib").write_bytes(b"customer rows")
    return folder


@pytest.fixture(scope="module")
def unpacked_sdist(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    with tarfile.open(build("sdist", checkout)) as archive:
        archive.extractall(folder, filter="data")
    (project,) = folder.iterdir()
    return project


@pytest.fixture(scope="module", params=["checkout", "unpacked_sdist"])
def wheel(request):
    with zipfile.ZipFile(build("wheel", request.getfixturevalue(request.param))) as archive:
        yield archive


def test_wheel_installs_only_the_kernelglass_package(wheel):
    top_level = {name.split("/")[0] for name in wheel.namelist()}
    assert {name for name in top_level if not name.endswith(".dist-info")} == {"kernelglass"}


def test_wheel_holds_every_file_of_the_package(wheel, checkout):
    source = checkout / "service"
    files = [path for path in (source / "kernelglass").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    assert {path.relative_to(source).as_posix() for path in files} <= set(wheel.namelist())


def test_wheel_holds_the_demos_and_no_other_model(wheel):
    prefix = "kernelglass/demo_models/"
    packed = {name.removeprefix(prefix): wheel.read(name) for name in wheel.namelist() if name.startswith(prefix)}
    assert packed == {name: (ROOT / "models" / name).read_bytes() for name in DEMO_FILES}


def test_sdist_leaves_out_a_users_own_model(unpacked_sdist):
    models = unpacked_sdist / "models"
    assert {path.relative_to(models).as_posix() for path in models.rglob("*") if path.is_file()} == DEMO_FILES
