"""The steps that every protocol shares: resolve a model, ask it, record, reply."""

from collections.abc import Callable
from typing import Any

from flask import Response

from kernelglass.core.settings import Settings
from kernelglass.inputs.batch import Batch
from kernelglass.registry import Served
from kernelglass.service.inference import ExplainOptions, Inference, Reply
from kernelglass.service.recording import Answered
from kernelglass.web.bodies import json_reply
from kernelglass.web.context import http_context
from kernelglass.web.protocols.csv_bodies import answer_csv
from kernelglass.web.protocols.envelopes import Envelope, refusal

_IN_HEADERS = ("model", "version", "digest")


class Exchange:
    """One request's use of a model. It notes in the request context what monitoring needs."""

    def __init__(self, inference: Inference, settings: Settings, envelope: Envelope) -> None:
        self.served = inference.resolve(envelope.model, envelope.version, envelope.digest)
        self._inference, self._settings, self._options = inference, settings, envelope.options
        self._context = http_context()
        self._context.served, self._context.trial = self.served, envelope.trial
        self._ids, self._is_recorded = envelope.ids, self.served.settings.record and not envelope.trial
        self._instances: Any = None  # as last asked
        self._where, self._like = envelope.where, envelope.like
        if self._like is not None:  # It decides nothing, and its record would be another copy of the row.
            self._is_recorded, self._context.trial = False, True
        self._read: list[Batch] | None = [] if self._is_recorded else None

    def predict(self, instances: Any) -> Reply:
        return self.predict_with(instances, self._options.get("include"))

    def predict_labels(self, instances: Any) -> Reply:
        """Labels alone, unless the request's `include` asks for more."""
        return self.predict_with(instances, self._options.get("include", []))

    def predict_with(self, instances: Any, include: list[str] | None) -> Reply:
        served, instances = self._begin(instances)
        k = self._options.get("k")
        return self._inference.predict(served, instances, include, k, self._context.outcomes, self._read)

    def explain(self, instances: Any) -> Reply:
        served, instances = self._begin(instances)
        options = ExplainOptions(**self._options)
        return self._inference.explain(served, instances, options, self._context.outcomes, self._read)

    def _begin(self, instances: Any) -> tuple[Served, Any]:
        """The model under the filters, and what to ask it."""
        self._context.connection.keep_in_step()
        self._context.outcomes.clear()
        self._instances = instances
        if self._like is not None:
            instances = self._inference.stored_rows(self.served, self._like)
        return self._inference.filtered(self.served, self._where), instances

    def on_csv(self, body: bytes, ask: Callable[[Any], Reply], *, needs_header: bool = False) -> Reply:
        """Read the body's rows and answer them with `ask`, which is `predict`, `predict_labels` or `explain`."""
        return answer_csv(body, self.served.model, self.most_rows(explaining=ask == self.explain), ask, needs_header)

    def most_rows(self, *, explaining: bool) -> int:
        return self._settings.max_explain_rows if explaining else self._settings.max_predict_rows

    def reply(self, answer: Reply, translate: Callable[[Reply], Response] | None = None) -> Response:
        """Our own reply, or its translation into another protocol, which names the model's version in headers.

        Every answer leaves through here, and only once, so this is where it is recorded.
        """
        self._context.connection.keep_in_step()
        rows = len(answer.get("predictions") or answer["explanations"])
        if self._ids is not None:
            if len(self._ids) != rows:
                raise refusal("ids", f"there are {len(self._ids)} for {rows} instances. Send one id for each.")
            answer = answer | {"ids": self._ids}
        if self._is_recorded:
            answer = answer | {"records": self._record(answer)}
        self._context.rows, self._context.warnings = rows, answer["warnings"]
        if translate is None:
            return json_reply(answer)
        translated = translate(answer)
        translated.headers["Kernelglass-Model-Version"] = str(answer["version"])
        translated.headers["Kernelglass-Digest"] = answer["digest"]
        return translated

    def reply_plainly(self, answer: Reply) -> Response:
        """For clients that may make a table of the whole reply: `predictions` alone, unless there is more to say."""
        left_out = {*_IN_HEADERS, *(() if answer["warnings"] else ["warnings"])}
        if not answer.keys() & {"scores", "probabilities"}:
            left_out.add("classes")
        return self.reply(answer, lambda whole: json_reply({key: whole[key] for key in whole if key not in left_out}))

    def _record(self, answer: Reply) -> list[str]:
        assert self._read
        answered = Answered(
            served=self.served,
            instances=self._instances,
            batch=self._read[-1],
            ids=self._ids,
            options=self._options,
            where=self._where,
            reply=answer,
            outcomes=self._context.outcomes,
        )
        return self._inference.recorder.record(answered)
