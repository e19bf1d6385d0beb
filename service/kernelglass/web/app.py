"""The Flask application, put together from one blueprint a protocol."""

from flask import Flask

from kernelglass.core.settings import Settings
from kernelglass.service.inference import Inference
from kernelglass.web import health
from kernelglass.web.access import access_check
from kernelglass.web.context import install_context
from kernelglass.web.cors import allow_origins
from kernelglass.web.docs import viewer
from kernelglass.web.monitoring import Metrics, RequestLog, observe
from kernelglass.web.problems import problem_reply
from kernelglass.web.protocols import kserve_v1, mlflow, native, open_inference


def create_app(inference: Inference, settings: Settings, log: RequestLog | None = None) -> Flask:
    """Starts no thread and loads no model, so it is safe to call before a fork."""
    app = Flask("kernelglass", static_folder=None)
    metrics = Metrics(inference, settings)
    install_context(app, settings)
    observe(app, metrics, log)
    allow_origins(app, settings.cors_origins)
    app.before_request(access_check(settings))
    app.register_blueprint(native.routes(inference, settings))
    app.register_blueprint(open_inference.routes(inference, settings))
    app.register_blueprint(kserve_v1.routes(inference, settings))
    app.register_blueprint(mlflow.routes(inference, settings))
    app.register_blueprint(health.routes(inference))
    app.register_blueprint(metrics.routes())
    app.register_blueprint(viewer.routes())
    app.register_error_handler(Exception, problem_reply)
    return app
