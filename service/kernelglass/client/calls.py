"""The client's public face."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import cache
from numbers import Integral
from typing import Any, Literal, Self, TypeVar
from urllib.parse import quote, urlencode
from uuid import UUID

import orjson

from kernelglass.client.batches import answer_in_batches
from kernelglass.client.instances import plain, rows_of
from kernelglass.client.transport import Transport, named_request
from kernelglass.core.paths import local_path
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.results import ExplainResult, PredictResult
from kernelglass.results.showing import ShownCard, result_of

# A server's default limits. One with lower limits says so, and the batches shrink.
_MOST_ROWS = {"/predict": 10_000, "/explain": 256}
_ON_A_PAGE = 1000
_OUTCOMES_AT_A_TIME = 10_000
_REQUEST_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:;/+=-]{0,99}")  # a server takes 128, which leaves room for a row

_Result = TypeVar("_Result", PredictResult, ExplainResult)


class Client:
    """A kernelglass server, with the same instances, options, results and errors as `kernelglass.load`.

    Args:
        url: The server's address, such as http://localhost:8000.
        api_key: The key to send.
        timeout: The seconds to wait for each answer.
        retries: How often to try again when the server cannot be reached, is not ready or is too busy.
    """

    def __init__(self, url: str, *, api_key: str | None = None, timeout: float = 120, retries: int = 3) -> None:
        self._transport = Transport(url, api_key, timeout, retries)

    def __repr__(self) -> str:
        return f"<kernelglass client of {self._transport.shown_url}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections that are kept open between calls."""
        self._transport.close()

    def models(self) -> list[dict[str, Any]]:
        """Each model's `name`, `default_version` and `versions`."""
        return self._transport.call("/models", "models")["models"]

    def card(self, model: str, *, version: int | None = None) -> dict[str, Any]:
        """What the model is, and the features that it takes.

        Args:
            model: The model's name.
            version: The version to ask, in place of the default.
        """
        return ShownCard(self._card(model, version))

    def _card(self, model: str, version: int | None, request_id: str | None = None) -> dict[str, Any]:
        query = "" if version is None else f"?version={quote(str(version), safe='')}"
        return self._transport.call(_path_of(model) + query, "features", request_id=request_id)

    def predict(
        self,
        model: str,
        instances: Any = None,
        *,
        include: Sequence[str] | None = None,
        version: int | None = None,
        digest: str | None = None,
        k: int | None = None,
        ids: Iterable[str | int] | None = None,
        trial: bool = False,
        records: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        like: Iterable[str | int] | None = None,
        request_id: str | None = None,
    ) -> PredictResult:
        """The model's answer for each instance.

        Args:
            model: The model's name.
            instances: Dictionaries by feature name, lists in the card's order, an array or a data frame.
            include: Further fields to give, such as `["probabilities"]`.
            version: The version to ask, in place of the default.
            digest: That of an earlier result, to ask the very model that gave it.
            k: How many neighbours a search finds.
            ids: Your own, one for each instance. The result and the records keep them.
            trial: Leave no record.
            records: Records to replay in place of instances: as they were decided, or by the `version` that you name.
            where: Use only the training rows with this metadata, as in `{"region": "north"}`.
            like: The ids of training rows to ask about, in place of instances.
            request_id: Your name for this call in the server's log and records. Without it, one is made up. The result
                or the error has it as `request_id`.
        """
        options = {"include": include, "k": k, "version": version, "digest": digest, "trial": trial or None}
        with named_request(_checked_id(request_id)) as request_id:
            reply = self._answer("/predict", model, request_id, instances, ids, records, like, where, options)
        return _result(PredictResult, reply, instances, request_id)

    def explain(
        self,
        model: str,
        instances: Any = None,
        *,
        include: Sequence[str] | None = None,
        top: int | Literal["all"] | None = None,
        rivals: int | Literal["all"] | None = None,
        baseline: Any = None,
        counterfactual: dict[str, Any] | None = None,
        version: int | None = None,
        digest: str | None = None,
        k: int | None = None,
        ids: Iterable[str | int] | None = None,
        trial: bool = False,
        records: Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
        like: Iterable[str | int] | None = None,
        request_id: str | None = None,
    ) -> ExplainResult:
        """The answer for each instance, with its working.

        Args:
            model: The model's name.
            instances: Dictionaries by feature name, lists in the card's order, an array or a data frame.
            include: Further parts of the working, such as `["reasons", "attributions", "counterfactual"]`.
            top: How many entries each list of terms or examples shows, or "all".
            rivals: How many of the other classes to show the working against, or "all".
            baseline: The instances that attributions compare with, in place of the model's own.
            counterfactual: Options for the search for another answer, as in `{"immutable": ["age"]}`.
            version: The version to ask, in place of the default.
            digest: That of an earlier result, to ask the very model that gave it.
            k: How many neighbours a search finds.
            ids: Your own, one for each instance. The result and the records keep them.
            trial: Leave no record.
            records: Records to replay in place of instances: as they were decided, or by the `version` that you name.
            where: Use only the training rows with this metadata, as in `{"region": "north"}`.
            like: The ids of training rows to ask about, in place of instances.
            request_id: Your name for this call in the server's log and records. Without it, one is made up. The result
                or the error has it as `request_id`.
        """
        options = {"include": include, "top": top, "rivals": rivals, "counterfactual": counterfactual}
        options |= {"k": k, "version": version, "digest": digest, "trial": trial or None}
        with named_request(_checked_id(request_id)) as request_id:
            reply = self._answer("/explain", model, request_id, instances, ids, records, like, where, options, baseline)
        return _result(ExplainResult, reply, instances, request_id)

    def push(self, model: str, path: str | os.PathLike[str], *, without_settings: bool = False) -> dict[str, Any]:
        """Send a new version. Gives its `name`, `version`, `digest`, and whether it is `default`.

        Unless it is the model's first version, it answers only when asked for by number, until it is promoted.

        Args:
            model: The model's name.
            path: A model file or a version's folder.
            without_settings: Send it even if its settings, which stay behind, hide data.
        """
        from kernelglass.registry.packing import packed  # it loads NumPy, which no other call needs

        route = f"{_path_of(model)}/versions"
        with packed(local_path(path, "path"), without_settings=without_settings) as package:
            query = "" if package.filename is None else "?" + urlencode({"filename": os.fsencode(package.filename)})
            return self._transport.call(route + query, "digest", package.content)

    def promote(self, model: str, version: int, *, force: bool = False) -> dict[str, Any]:
        """Make a version the default, or roll back to it. Gives the `name`, `default_version` and `previous` one.

        Args:
            model: The model's name.
            version: The new default.
            force: Allow a version whose features or classes differ from those of the default.
        """
        body = orjson.dumps({"version": plain(version), "force": plain(force)})
        return self._transport.call(f"{_path_of(model)}/default", "default_version", body, "PUT")

    def examples(
        self,
        model: str,
        *,
        id: int | str | None = None,
        where: dict[str, Any] | None = None,
        doubtful: bool = False,
        version: int | None = None,
    ) -> Iterator[dict[str, Any]]:
        """The stored examples of one version, fetched a page at a time.

        Args:
            model: The model's name.
            id: Give only the example with this id.
            where: Give only those with this metadata.
            doubtful: Give only those whose label is in doubt, most doubtful first.
            version: The version to ask, in place of the default.
        """
        query = {"id": id, "where": _conditions(where or {}), "doubtful": bool(doubtful), "version": version}
        return self._pages(model, "examples", query)

    def edit(
        self,
        model: str,
        *,
        add: Iterable[dict[str, Any]] = (),
        relabel: Any = (),
        remove: Iterable[str | int] = (),
        base: int | None = None,
    ) -> dict[str, Any]:
        """Change the examples, all or nothing. Gives the `name`, `version`, `digest`, and whether it is `default`.

        Args:
            model: The model's name.
            add: {"id", "instance", "label", "metadata"} for each new row.
            relabel: A dict or Series from id to label, or a list of {"id", "label"}.
            remove: The ids of the rows to take out.
            base: Refuse the edit unless this version is the default.
        """
        if hasattr(relabel, "items"):
            relabel = [{"id": key, "label": label} for key, label in relabel.items()]
        rows = [plain(_with_named_instance(row)) for row in add]
        sent = {"add": rows, "relabel": list(_each(relabel)), "remove": list(_each(remove)), "base": plain(base)}
        return self._transport.call(f"{_path_of(model)}/edits", "digest", json.dumps(sent).encode())

    def erase(
        self,
        model: str,
        ids: Any = None,
        *,
        where: dict[str, Any] | None = None,
        confirm: bool = False,
        plan: str | None = None,
    ) -> dict[str, Any]:
        """Erase rows from every version, cache and record, for good.

        Args:
            model: The model's name.
            ids: The ids of the rows.
            where: The metadata of the rows, in place of `ids`.
            confirm: Carry it out. Without this, the reply only gives the plan.
            plan: That of an earlier reply, to refuse if there is more to delete than that reply showed.
        """
        chosen = {"ids": None if ids is None else list(_each(ids)), "confirm": plain(confirm), "plan": plan}
        if where is not None:
            chosen["where"] = {column: list(_each(values)) for column, values in where.items()}
        body = orjson.dumps({name: value for name, value in chosen.items() if value is not None})
        return self._transport.call(f"{_path_of(model)}/erasures", "done", body)

    def records(
        self,
        model: str,
        *,
        id: int | str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        version: int | None = None,
        prediction: Any = None,
    ) -> Iterator[dict[str, Any]]:
        """The recorded decisions, newest first, fetched a page at a time.

        Args:
            model: The model's name.
            id: Only those with this id of your own.
            since: The earliest time, or an age such as "30d".
            until: The time, or age, from which on they are left out.
            version: Only the decisions of this version.
            prediction: Only those with this answer.
        """
        query = {"id": id, "since": since, "until": until, "version": version, "prediction": prediction}
        return self._pages(model, "records", query)

    def _pages(self, model: str, listed: str, query: dict[str, Any]) -> Iterator[dict[str, Any]]:
        route, after = f"{_path_of(model)}/{listed}", None
        while True:
            page = self._transport.call(route + _query(**query, limit=_ON_A_PAGE, after=after), listed)
            yield from page[listed]
            after = page["next"]
            if after is None:
                return

    def timeline(
        self,
        model: str,
        *,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        version: int | None = None,
    ) -> dict[str, Any]:
        """The records' answers and outcomes, counted in `buckets` of `bucket_seconds`.

        Args:
            model: The model's name.
            since: The earliest time, or an age such as "30d".
            until: The time, or age, from which on they are left out.
            version: Only the decisions of this version.
        """
        query = _query(since=since, until=until, version=version)
        return self._transport.call(f"{_path_of(model)}/records/timeline{query}", "buckets")

    def outcomes(self, model: str, outcomes: Any) -> dict[str, Any]:
        """Attach what came of decisions. Gives how many `matched`, and the ids that are `unmatched`.

        Args:
            model: The model's name.
            outcomes: A dict or Series from id to outcome, or a list of {"id" or "record", "outcome"}. Only the list can
                take an outcome back, with None.
        """
        if hasattr(outcomes, "columns"):
            raise InvalidInputError('Give the outcomes as one column by id, as in frame.set_index("id")["outcome"].')
        if hasattr(outcomes, "items"):
            known = ((key, outcome) for key, outcome in outcomes.items() if plain(outcome) is not None)
            outcomes = [{"id": key, "outcome": outcome} for key, outcome in known]
        sent, total = list(map(plain, outcomes)), {"matched": 0, "unmatched": []}
        for start in range(0, len(sent), _OUTCOMES_AT_A_TIME):
            body = json.dumps({"outcomes": sent[start : start + _OUTCOMES_AT_A_TIME]}).encode()
            try:
                reply = self._transport.call(f"{_path_of(model)}/outcomes", "matched", body)
            except InvalidInputError as error:
                faults = [each if each.row is None else replace(each, row=start + each.row) for each in error.errors]
                with named_request(error.request_id):
                    raise InvalidInputError(faults) from None
            total = {key: so_far + reply[key] for key, so_far in total.items()}
        return total

    def _answer(
        self,
        path: str,
        model: str,
        request_id: str,
        instances: Any,
        ids: Any,
        records: Any,
        like: Any,
        where: Any,
        options: dict[str, Any],
        baseline: Any = None,
    ) -> dict[str, Any]:
        @cache
        def feature_names() -> list[str]:
            features = self._card(model, options["version"], request_id)["features"]
            return [feature.get("alias", feature["name"]) for feature in features]  # x0 would send a frame by position

        def send(body: bytes, first_row: int) -> dict[str, Any]:
            # Under one id, the server would take a batch for a repeat of an equal one, and not record it.
            batch_id = f"{request_id}/{first_row}" if first_row else request_id
            return self._transport.call(path, "digest", body, request_id=batch_id)

        sent = {"model": _checked(model)} | {name: plain(value) for name, value in options.items() if value is not None}
        if baseline is not None:
            sent["baseline"] = list(rows_of(baseline, feature_names))
        if isinstance(where, Mapping):
            where = {column: list(_each(values)) for column, values in where.items()}
        if where is not None:
            sent["where"] = where
        if sum(each is not None for each in (instances, records, like)) != 1:
            raise InvalidInputError([Fault(None, "instances", "give either instances or records, or else like.")])
        columns: dict[str, Iterable[Any]]
        if instances is None:
            columns = {"records": _each(records)} if like is None else {"like": _each(like)}
        else:
            columns = {"instances": rows_of(instances, feature_names)}
        if ids is not None:
            columns["ids"] = _each(ids)
        return answer_in_batches(send, sent, columns, _MOST_ROWS[path])


def _checked_id(request_id: Any) -> str | None:
    """The server would silently replace an id that it does not take."""
    if request_id is None:
        return None
    text = str(request_id) if isinstance(request_id, str | Integral | UUID) else ""
    if not _REQUEST_ID.fullmatch(text):
        message = "expected up to 100 letters, digits and ._:;/+=-, starting with a letter or digit."
        raise InvalidInputError([Fault(None, "request_id", message)])
    return text


def _result(kind: type[_Result], reply: dict[str, Any], instances: Any, request_id: str) -> _Result:
    result = result_of(kind, reply, instances)
    result.request_id = request_id
    return result


def _each(values: Any) -> Iterator[Any]:
    """A lone value counts as a list of one."""
    is_lone = isinstance(values, str) or not isinstance(values, Iterable)
    return map(plain, [values] if is_lone else values)


def _conditions(where: dict[str, Any]) -> list[str]:
    """As an address has them. It cannot say that a column may have no value, or hold a colon in a column's name."""
    conditions = []
    for column, wanted in where.items():
        values = list(_each(wanted))
        if not values or ":" in column:
            raise InvalidInputError([Fault(None, "where", "each column needs a value, and a name without a colon.")])
        conditions += [f"{column}:{value if isinstance(value, str) else json.dumps(value)}" for value in values]
    return conditions


def _with_named_instance(row: Any) -> Any:
    """A row of a frame keeps its columns' names."""
    if not isinstance(row, dict):
        return row
    return {key: value.to_dict() if hasattr(value, "to_dict") else value for key, value in row.items()}


def _query(**values: Any) -> str:
    given = {name: value for name, value in values.items() if value is not None}
    texts = {name: value.isoformat() if isinstance(value, date) else plain(value) for name, value in given.items()}
    return f"?{urlencode(texts, doseq=True)}" if texts else ""


def _path_of(model: str) -> str:
    return f"/models/{quote(_checked(model), safe='')}"


def _checked(model: Any) -> str:
    if not isinstance(model, str) or not model:
        raise InvalidInputError([Fault(None, "model", "expected a model's name first. models() lists them.")])
    return model
