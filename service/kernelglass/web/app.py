"""The Flask application, put together from one blueprint a protocol."""

from functools import partial

from flask import Flask, request

from kernelglass.core.settings import Settings
from kernelglass.service.inference import Inference
from kernelglass.web import health
from kernelglass.web.access import access_check
from kernelglass.web.cors import allow_origins
from kernelglass.web.docs import viewer
from kernelglass.web.monitoring import Metrics, RequestLog, observe
from kernelglass.web.posts import dispatch_posts
from kernelglass.web.problems import problem_reply
from kernelglass.web.protocols import kserve_v1, mlflow, native, open_inference


def create_app(inference: Inference, settings: Settings, log: RequestLog | None = None) -> Flask:
    """Starts no thread and loads no model, so it is safe to call before a fork."""
    app = Flask("kernelglass", static_folder=None)
    check_access = access_check(settings)
    app.before_request(partial(check_access, request))
    metrics = Metrics(inference, settings)
    app.register_blueprint(native.routes(inference, settings))
    app.register_blueprint(open_inference.routes(inference, settings))
    app.register_blueprint(kserve_v1.routes(inference, settings))
    app.register_blueprint(mlflow.routes(inference, settings))
    app.register_blueprint(health.routes(inference))
    app.register_blueprint(metrics.routes())
    app.register_blueprint(viewer.routes())
    app.register_error_handler(Exception, partial(problem_reply, request))
    dispatch = dispatch_posts(app, check_access, settings.deadline_seconds)
    layered = observe(allow_origins(dispatch, settings.cors_origins), metrics, log)
    app.wsgi_app = layered  # type: ignore[method-assign, assignment]  # Flask's own way to add a layer.
    return app
