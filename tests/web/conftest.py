from dataclasses import replace

import joblib
import pytest
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app


@pytest.fixture(scope="session")
def web_registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("web-models")
    flowers, species = load_iris(return_X_y=True)
    # A worked example: w = (0.5, 0.5) and b = -1, so [3, 0] scores 0.5.
    tiny = SVC(kernel="linear", C=1000).fit([[0, 0], [2, 2]], ["no", "yes"])
    estimators = {
        "tiny": tiny,
        "secret": tiny,
        "iris-svm": SVC().fit(flowers, species),
        "iris-knn": KNeighborsClassifier().fit(flowers, species),
        "iris-svr": SVR().fit(flowers[:, :3], flowers[:, 3]),
        "iris-novelty": OneClassSVM().fit(flowers),
    }
    for name, estimator in estimators.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    (folder / "secret.toml").write_text("explain = false\n")
    (folder / "broken.joblib").write_text("not a model")
    settings = Settings(models=folder, cache_dir=tmp_path_factory.mktemp("web-cache"), default_model="tiny")
    registry = Registry(settings)
    registry.refresh()
    return registry, settings


@pytest.fixture(scope="session")
def client_with(web_registry):
    def make(**changes):
        registry, settings = web_registry
        settings = replace(settings, **changes)
        return build_app(Inference(registry, settings), settings).test_client()

    return make


@pytest.fixture(scope="module")
def client(client_with):
    """One app for a whole file. A test that counts requests or changes the app takes its own from `client_with`."""
    return client_with()
