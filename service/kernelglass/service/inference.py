"""The use cases behind every route and command: resolve a model, hold a request to the limits, predict, explain."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

from kernelglass import explain as explaining
from kernelglass.core.caller import OWNER, Caller, Right
from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import quoted
from kernelglass.core.settings import Settings
from kernelglass.core.where import Where
from kernelglass.errors import DigestMismatchError, ExplanationsOffError
from kernelglass.explain.counterfactual.recourse import shown_rules
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.options import ExplainOptions
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.rows import as_list
from kernelglass.inputs.training import metadata_names
from kernelglass.model import Model
from kernelglass.model import card as cards
from kernelglass.model.answering import evaluate, why_no_std
from kernelglass.model.estimator import Outcome
from kernelglass.model.lookup import chosen_k, metadata_found
from kernelglass.model.view import View
from kernelglass.registry import Registry, Served
from kernelglass.service import filtering, like
from kernelglass.service.budgets import costs
from kernelglass.service.budgets.admission import Admission, is_heavy
from kernelglass.service.budgets.limits import enforce_reply_limit, enforce_request_limits
from kernelglass.service.budgets.reply_size import BYTES_A_NUMBER, metadata_shown, texts_shown
from kernelglass.service.expiry import Expiry
from kernelglass.service.recording import Recorder

__all__ = ["ExplainOptions", "Inference", "card", "explain", "predict"]

_DETAILS = ("scores", "probabilities")
_RIGHTS_ON_A_CARD: tuple[Right, ...] = ("predict", "explain", "examples")
_MEMORY_A_VALUE = 64  # as a Python object in its list or dict
_MOST_BYTES_A_VALUE = 1024  # with its name, unless it is a text

Reply = dict[str, Any]
Result = TypeVar("Result")


def predict(
    served: Served,
    instances: Any,
    include: Sequence[str] | None = None,
    k: int | None = None,
    seen: list[Outcome] | None = None,
    caller: Caller = OWNER,
    read: list[Batch] | None = None,
) -> Reply:
    """`instances` may be a batch. The outcome is added to `seen` for monitoring, and the batch to `read` to record."""
    model = served.model
    hidden = hidden_features(served, caller)
    if isinstance(instances, like.StoredRows):
        ask = partial(predict, include=include, k=k, seen=seen, caller=caller)
        return like.each_left_out(served, instances, ask, chosen_k(model, k), hidden)
    wanted = _DETAILS if include is None else include
    asked_k, k = k, chosen_k(model, k)
    batch = _read(served, instances, hidden, read)
    filtering.warn_of_few_rows(model, batch, asked_k)
    no_std = why_no_std(model, hidden) if "std" in wanted else None
    details = bool(wanted) or served.settings.record  # A record has them, whatever the reply has.
    outcome = evaluate(model, batch, details, "std" in wanted and not no_std, k)
    if seen is not None:
        seen.append(outcome)
    answers: Reply = {"predictions": model.labels(outcome.answers)}
    if outcome.neighbors is not None and outcome.distances is not None:
        answers["neighbors"] = list(map(model.labels, outcome.neighbors))
        answers["distances"] = outcome.distances.tolist() if gives_distances(served, caller) else None
        if answers["distances"] is None:
            batch.notes.add_reason(
                "unavailable", None, range(len(batch)), "distances: they would show redacted values."
            )
        if kept := metadata_given(served, caller):
            answers["metadata"] = metadata_found(model, outcome.neighbors, kept)
    for name in wanted:
        if (numbers := getattr(outcome, name)) is not None:
            answers[name] = numbers.tolist()
        elif include is not None:
            answers[name] = None
            reason = no_std if name == "std" and no_std else f"{name}: this model has none."
            batch.notes.add_reason("unavailable", None, range(len(batch)), reason)
    reply = _reply(served, batch, answers, hidden)
    if details and not wanted:
        reply["warnings"] = [each for each in reply["warnings"] if each["code"] != "probability_disagrees"]
    return reply


def explain(
    served: Served,
    instances: Any,
    options: ExplainOptions,
    seen: list[Outcome] | None = None,
    caller: Caller = OWNER,
    read: list[Batch] | None = None,
) -> Reply:
    model, redacted, hidden = served.model, hidden_features(served), hidden_features(served, caller)
    _require_explanations(served)
    if model.task_type.answers_with_rows:  # its explanation is nothing but rows
        caller.require("examples")
    k = chosen_k(model, options.k)
    if isinstance(instances, like.StoredRows):
        ask = partial(explain, options=options, seen=seen, caller=caller)
        return like.each_left_out(served, instances, ask, k, hidden, options)
    batch = _read(served, instances, hidden, read)
    filtering.warn_of_few_rows(model, batch, options.k)
    own_rules = {"immutable": served.settings.immutable, **served.settings.counterfactual}
    explanations = explaining.explain(
        FAMILIES[model.kind],
        model,
        batch,
        options,
        redacted,
        own_rules,
        seen,
        caller.may("examples"),
        hidden_metadata(served, caller),
    )
    for doubt in served.doubts:
        batch.notes.add_reason("unavailable", None, range(len(batch)), doubt)
    return _reply(served, batch, {"kind": model.kind, "explanations": explanations}, hidden)


def _read(served: Served, instances: Any, hidden: Collection[str], read: list[Batch] | None = None) -> Batch:
    model = served.model
    batch = instances if isinstance(instances, Batch) else model.read(as_list(instances, model.features), hidden)
    if read is not None:
        read.append(batch)
    return batch


def card(served: Served, caller: Caller = OWNER) -> Reply:
    model, settings, redacted = served.model, served.settings, hidden_features(served)
    explains, hides_all = gives_explanations(served, caller), not caller.may("examples")
    shows_rows = explains and not hides_all
    own = FAMILIES[model.kind].describe(model, hidden_features(served, caller), shows_rows)
    withheld = [right for right in _RIGHTS_ON_A_CARD if not caller.may(right)]
    kept = metadata_names(model.training)
    return {
        "name": served.name,
        "version": served.version,
        "digest": served.digest,
        "description": settings.description,
        **({"published": {"time": found.time, "key": found.key}} if (found := served.publication) else {}),
        **cards.describe(model, own, redacted, shows_rows, hides_all),
        "explain": explains,
        **({"like": True} if caller.may("examples") and not like.why_not(served) else {}),
        **({"withheld": withheld} if withheld else {}),
        **({"filterable": columns} if (columns := filtering.filterable_columns(served, caller)) else {}),
        "redact": settings.redact
        if settings.redact == "*"
        else [name for name in settings.redact if name in model.feature_names or name in kept],
        "immutable": list(settings.immutable),
        **({"counterfactual": shown_rules(settings.counterfactual, redacted)} if settings.counterfactual else {}),
        **({"record": True} if settings.record else {}),
        **({"keep_days": settings.keep_days} if settings.keep_days else {}),
    }


def gives_explanations(served: Served, caller: Caller) -> bool:
    needs_rows = served.model.task_type.answers_with_rows
    return served.settings.explain and caller.may("explain") and (caller.may("examples") or not needs_rows)


def gives_distances(served: Served, caller: Caller = OWNER) -> bool:
    """A few exact distances fix a stored row's values, so a search whose owner keeps them secret gives none."""
    return served.model.task_type.answers_with_rows and not hidden_features(served, caller)


def metadata_given(served: Served, caller: Caller = OWNER) -> list[str]:
    """The kept columns that come with a search's predictions. A model without explanations shows no examples."""
    if not served.model.task_type.answers_with_rows or not served.settings.explain:
        return []
    hidden = hidden_metadata(served, caller)
    return [name for name in metadata_names(served.model.training) if name not in hidden]


def _require_explanations(served: Served) -> None:
    if not served.settings.explain:
        raise ExplanationsOffError(f"explanations are turned off for {quoted(served.name)}. Predictions still work.")


def hidden_features(served: Served, caller: Caller = OWNER) -> Collection[str]:
    """Those whose training values this caller may not see. From the owner, only the redacted ones are hidden."""
    redact = served.settings.redact if caller.may("examples") else "*"
    if not redact:
        return frozenset()
    if redact == "*":
        return frozenset(served.model.feature_names)
    kept, features = metadata_names(served.model.training), served.model.feature_names
    return frozenset(name for name in redact if name not in kept or name in features)


def hidden_metadata(served: Served, caller: Caller = OWNER) -> Collection[str]:
    """The kept columns that this caller may not see."""
    return filtering.redacted_columns(served) if caller.may("examples") else metadata_names(served.model.training)


def _reply(served: Served, batch: Batch, answers: Reply, hidden: Collection[str]) -> Reply:
    served.require_intact()
    model = served.model
    reply: Reply = {"model": served.name, "version": served.version, "digest": served.digest}
    if model.classes:
        reply["classes"] = list(model.classes)
    if not model.exact:
        reply["exact"] = False
    warnings = batch.notes.as_reply()
    if hidden:  # a known word is one that the training texts had
        warnings = [each for each in warnings if each["code"] != "no_known_words" or each["feature"] not in hidden]
    reply.update(answers)
    reply["warnings"] = warnings
    return reply


class Inference:
    """The use cases on a registry, under the service's limits.

    Who is asking is `caller` in the request context. Every protocol gets its model from `resolve` or `listing`, and
    its answer from `predict`, `explain` or `card`, so a check of rights in those holds for all of them.
    """

    def __init__(self, registry: Registry, settings: Settings) -> None:
        self.registry, self._settings = registry, settings
        self.admission = Admission(settings)
        self.recorder = Recorder(settings)
        self.expiry = Expiry(registry, self.recorder, settings)

    @property
    def ready(self) -> bool:
        return self.registry.ready

    def listing(self) -> Reply:
        return {"models": self.registry.listing()}

    def ready_versions(self, name: str) -> dict[int, str]:
        """What MLServer's settings call each, if anything. Empty if there is no such model."""
        found = self.registry.visible.models.get(name)
        versions = found.versions if found else {}
        return {number: state.release for number, state in versions.items() if state.digest}

    def resolve(self, name: str | None = None, version: int | None = None, digest: str | None = None) -> Served:
        """The caller keeps what this returns for its whole request, whatever the registry does meanwhile."""
        default = self._settings.default_model
        if name is None and default is not None and CONTEXT.get().caller.can_see(default):
            name = default
        served = self.registry.resolve(name, version)
        if digest is not None and digest != served.digest:
            raise DigestMismatchError(
                f"version {served.version} of {quoted(served.name)} has the digest {served.digest}, not the one sent. "
                "Name the version that answered before, or predict again."
            )
        filtering.require_open(served, CONTEXT.get().caller)
        return served

    def filtered(self, served: Served, where: Where | None = None, recorded: Sequence[Where] = ()) -> Served:
        """Under the key's filter too. What has been through here once stays as it is."""
        if isinstance(served.model, View):
            return served
        filters = filtering.filters_of(served, CONTEXT.get().caller, where, recorded)
        make = partial(filtering.under, served, filters)
        return filtering.at_hand(served, filters) or self._with_all_rows(served, make, "filter")

    def stored_rows(self, served: Served, ids: Sequence[Any]) -> Batch:
        """What to ask in place of instances, for `like`."""
        self._admit(served.model, ids, self._settings.max_explain_rows, 0, 1)
        return self._with_all_rows(served, partial(like.stored_rows, served, CONTEXT.get().caller, ids), "like")

    def _with_all_rows(self, served: Served, work: Callable[[], Result], kind: str) -> Result:
        return self.admission.run(work, heavy=True, kind=(kind, served.digest))

    def predict(
        self,
        served: Served,
        instances: Any,
        include: Sequence[str] | None = None,
        k: int | None = None,
        seen: list[Outcome] | None = None,
        read: list[Batch] | None = None,
    ) -> Reply:
        CONTEXT.get().caller.require("predict")
        served = self.filtered(served)
        model = served.model
        most_rows = self._settings.max_predict_rows
        instances = self._ready_to_cost(served, instances, most_rows)
        asked_k, k = k, chosen_k(model, k)
        work, values = costs.of_prediction(model, instances, _DETAILS if include is None else include, k)
        kept_each = (k or 0) * len(metadata_given(served, CONTEXT.get().caller))
        heavy = self._admit(model, instances, most_rows, work, values + kept_each, found=k if kept_each else None)
        compute = partial(predict, served, instances, include, asked_k, seen, CONTEXT.get().caller, read)
        reply = self.admission.run(compute, heavy=heavy, kind=("predict", served.digest))
        most_bytes = math.inf if kept_each else (1 + (k or 0)) * _MOST_BYTES_A_VALUE + values * BYTES_A_NUMBER
        return enforce_reply_limit(self._settings, reply, len(instances), most_bytes)

    def explain(
        self,
        served: Served,
        instances: Any,
        options: ExplainOptions,
        seen: list[Outcome] | None = None,
        read: list[Batch] | None = None,
    ) -> Reply:
        CONTEXT.get().caller.require("explain")
        _require_explanations(served)
        served = self.filtered(served)
        model = served.model
        instances = self._ready_to_cost(served, instances, self._settings.max_explain_rows)
        work, values = costs.of_explanation(model, instances, options)
        if not CONTEXT.get().caller.may("examples"):
            work += explaining.work_without_rows(FAMILIES[model.kind], model, options)
        heavy = self._admit(model, instances, self._settings.max_explain_rows, work, values, options)
        compute = partial(explain, served, instances, options, seen, CONTEXT.get().caller, read)
        reply = self.admission.run(compute, heavy=heavy, kind=("explain", served.digest))
        has_texts = model.takes_text or metadata_names(model.training)
        return enforce_reply_limit(
            self._settings, reply, len(instances), math.inf if has_texts else values * _MOST_BYTES_A_VALUE
        )

    def _ready_to_cost(self, served: Served, instances: Any, most_rows: int) -> Any:
        """A list of the instances, or their batch where the cost is known only once they have been read."""
        if isinstance(instances, Batch):
            return instances
        instances = as_list(instances, served.model.features)
        if not served.model.input.is_read_before_costing:
            return instances
        heavy = self._admit(served.model, instances, most_rows, 0, 1)
        read = partial(_read, served, instances, hidden_features(served, CONTEXT.get().caller))
        return self.admission.run(read, heavy=heavy, kind=("read", served.digest))

    def _admit(
        self,
        model: Model,
        instances: Any,
        most_rows: int,
        work_each: int,
        values_each: int,
        options: ExplainOptions | None = None,
        found: int | None = None,
    ) -> bool:
        """Enforce the limits, claim memory, and say whether the request is heavy. A rough estimate refuses nothing.

        `found` is the number of neighbours whose metadata each prediction has.
        """
        rows = len(instances)
        texts = metadata_shown(model, found or 0, rows) if options is None else texts_shown(model, options, rows)
        enforce_request_limits(self._settings, model, rows, most_rows, work_each, values_each, texts)
        CONTEXT.get().connection.claim_memory(rows * values_each * _MEMORY_A_VALUE + texts.distinct)
        values = rows * (values_each + len(model.features))
        if model.takes_text and not isinstance(instances, Batch):
            values += costs.text_terms(model, instances, options)
        return isinstance(instances, like.StoredRows) or is_heavy(rows * work_each * model.slowness, values)

    def card(self, served: Served) -> Reply:
        return card(self.filtered(served), CONTEXT.get().caller)
