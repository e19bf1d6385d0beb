"""The Flask application, put together from one blueprint a protocol."""

from flask import Flask
from werkzeug.exceptions import HTTPException

from kernelglass.core.settings import Settings
from kernelglass.service.edits import Edits
from kernelglass.service.erasure import Erasure
from kernelglass.service.examples import Examples
from kernelglass.service.inference import Inference
from kernelglass.service.records import Records
from kernelglass.service.replay import Replay
from kernelglass.service.rollout import Rollout
from kernelglass.web import erasures, examples, health, managing, page, records
from kernelglass.web.access import access_check
from kernelglass.web.bodies import LimitedRequest
from kernelglass.web.context import install_context
from kernelglass.web.cors import allow_origins
from kernelglass.web.docs import viewer
from kernelglass.web.docs.openapi import Api
from kernelglass.web.monitoring import Metrics, RequestLog, observe
from kernelglass.web.monitoring.totals import SharedTotals
from kernelglass.web.problems import problem_reply
from kernelglass.web.protocols import kserve_v1, mlflow, native, open_inference


def build_app(
    inference: Inference, settings: Settings, log: RequestLog | None = None, totals: SharedTotals | None = None
) -> Flask:
    """Starts no thread and loads no model, so it is safe to call before a fork."""
    app = Flask("kernelglass", static_folder=None)
    app.request_class = LimitedRequest
    app.config["MAX_CONTENT_LENGTH"] = settings.max_body_bytes
    metrics = Metrics(inference, settings, totals or SharedTotals())
    install_context(app, settings)
    observe(app, metrics, log)
    allow_origins(app, settings.cors_origins)
    app.before_request(access_check(settings))
    api = Api(app)
    replay = Replay(inference, settings)
    api.register_blueprint(native.routes(inference, replay, settings))
    for protocol in (open_inference, kserve_v1, mlflow):
        api.register_blueprint(protocol.routes(inference, settings))
    edits = Edits(inference.registry, settings)
    api.register_blueprint(managing.routes(Rollout(inference.registry, settings), edits, settings))
    api.register_blueprint(erasures.routes(Erasure(inference.registry, inference.recorder, settings), settings))
    api.register_blueprint(records.routes(Records(inference, replay), settings))
    api.register_blueprint(examples.routes(Examples(inference, settings)))
    api.register_blueprint(health.routes(inference))
    api.register_blueprint(metrics.routes())
    api.register_blueprint(page.routes())
    app.register_blueprint(page.file_routes())
    app.register_blueprint(viewer.routes(api))
    app.register_error_handler(HTTPException, problem_reply)  # in place of flask-smorest's
    app.register_error_handler(Exception, problem_reply)
    return app
