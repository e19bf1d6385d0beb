"""Counts requests for all workers, drops the series of versions that have gone, and serves /metrics."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from time import monotonic, sleep
from typing import Any

from flask import Response
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from kernelglass.core.settings import Settings
from kernelglass.model.estimator import Outcome
from kernelglass.registry import Served
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs
from kernelglass.web.monitoring.answers import Histograms, class_counts
from kernelglass.web.monitoring.record import Record, as_utf8
from kernelglass.web.monitoring.record_queue import PAUSE_SECONDS, RecordQueue
from kernelglass.web.monitoring.totals import Key, Series, SharedTotals
from kernelglass.web.routing import Blueprint

_BOUNDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0)
_COUNTERS = {
    "requests": ("Requests that were answered or refused.", ("model", "version", "route", "method", "status")),
    "rows": ("Instances that were answered.", ("model", "version", "route")),
    "trials": ("Instances that were answered as a trial, and so not recorded.", ("model", "version")),
    "answers": ("Instances that were answered with this class.", ("model", "version", "class")),
    "warnings": ("Instances that were answered with a warning.", ("model", "version", "code")),
    "stopped": ("Requests that were stopped before their end.", ("model", "version", "reason")),
    "load_failures": ("Times that a version's file or settings failed to load.", ("model",)),
}
_KEEP_SECONDS = 300.0  # after a version has gone, so that its last counts are scraped
_DISAGREEMENT_SECONDS = 5.0  # for which workers may see the registry differently

Versions = dict[tuple[str, str], dict[str, Any]]


class Metrics(RecordQueue, Collector):
    def __init__(self, inference: Inference, settings: Settings, totals: SharedTotals) -> None:
        super().__init__(self._count)
        self._inference, self._alone = inference, settings.workers == 1
        self._totals, self._histograms = totals, Histograms()

    def routes(self) -> Blueprint:
        blueprint = Blueprint("monitoring", "For Prometheus.")

        @blueprint.get("/metrics")
        @needs("all models")
        @blueprint.replies("text/plain")
        def get_metrics() -> Response:
            """Get the metrics of all workers, for Prometheus"""
            if not self._alone:
                sleep(2 * PAUSE_SECONDS)  # so that the other workers have added their latest requests
            self.flush()
            return Response(generate_latest(self), content_type="text/plain; version=0.0.4; charset=utf-8")

        return blueprint

    def collect(self) -> Iterator[Metric]:
        counters = {
            name: CounterMetricFamily(f"kernelglass_{name}", about, labels=labels)
            for name, (about, labels) in _COUNTERS.items()
        }
        latency = HistogramMetricFamily(
            "kernelglass_request_duration_seconds",
            "Time until the reply is ready to send.",
            labels=("model", "version", "route"),
        )
        values = Metric("kernelglass_answer_value", "The number behind each answer.", "histogram")
        with self._totals.editing() as totals:
            ordered = sorted(totals.items())
        for (name, *labels), series in ordered:
            if name in counters:
                counters[name].add_metric(labels, series.sums[0])
            elif name == "latency":
                *counts, seconds = series.sums
                buckets = zip([*map(str, _BOUNDS), "+Inf"], accumulate(counts), strict=True)
                latency.add_metric(labels, list(buckets), seconds)
            elif name == "values":
                _add_values(values, labels, series.sums)
        ready = GaugeMetricFamily("kernelglass_version_ready", "1 if it serves.", labels=("model", "version"))
        broken = GaugeMetricFamily(
            "kernelglass_version_broken", "1 while its file or settings fail to load.", labels=("model", "version")
        )
        for key, version in self._versions().items():
            ready.add_metric(key, version["state"] == "ready")
            broken.add_metric(key, "error" in version)
        yield from (*counters.values(), latency, values, ready, broken)

    def _versions(self) -> Versions:
        models = self._inference.listing()["models"]
        return {(as_utf8(model["name"]), str(each["version"])): each for model in models for each in model["versions"]}

    def _count(self, records: list[Record]) -> None:
        added, versions = _sums_of(records) | self._sums_of_answers(records), self._versions()
        with self._totals.editing() as totals:
            now = monotonic()
            for (model, number), version in versions.items():
                failures = added.setdefault(("load_failures", model, ""), [0])
                if "error" in version:
                    # Whichever worker meets a failure first counts it, and leaves a mark for the others.
                    mark = ("failure", model, number, as_utf8(version["error"]))
                    failures[0] += mark not in totals
                    added[mark] = []
            for key, sums in added.items():
                if key[0] == "values" and key not in totals:  # a changed file or setting may bring other buckets
                    for outdated in [other for other in totals if other[:3] == key[:3]]:
                        del totals[outdated]
                before = totals[key].sums if key in totals else []
                totals[key] = Series(now, [old + new for old, new in zip_longest(before, sums, fillvalue=0)])
            for key, series in list(totals.items()):
                if key[1:3] == ("", "") or (key[0] != "failure" and key[1:3] in versions):
                    series.touched = now
                elif now - series.touched > (_DISAGREEMENT_SECONDS if key[0] == "failure" else _KEEP_SECONDS):
                    del totals[key]

    def _sums_of_answers(self, records: list[Record]) -> dict[Key, list[float]]:
        alike: dict[tuple[str, int, int, int], tuple[Served, list[Outcome]]] = {}
        for record in records:
            if record.answers is not None:
                # Taken out, since a stalled log may keep the record for long.
                (served, outcomes), record.answers = record.answers, None
                # Each request has a `Served` of its own. Counting them one by one would slow the server by a fifth.
                same = served.name, served.version, id(served.model), id(served.settings)
                alike.setdefault(same, (served, []))[1].extend(outcomes)
        sums: dict[Key, list[float]] = {}
        for served, outcomes in alike.values():
            version = as_utf8(served.name), str(served.version)
            for label, count in class_counts(served.model, outcomes):
                _add(sums, ("answers", *version, label), [count])
            if found := self._histograms.of(served, outcomes):
                quantity, bounds, counts = found
                _add(sums, ("values", *version, quantity, " ".join(map(repr, bounds))), counts)
        return sums


def _add(sums: dict[Key, list[float]], key: Key, more: list[float]) -> None:
    sums[key] = [old + new for old, new in zip_longest(sums.get(key, ()), more, fillvalue=0)]


def _add_values(histogram: Metric, key: list[str], sums: list[float]) -> None:
    """By hand, since HistogramMetricFamily leaves out the count and the sum where a bound is negative."""
    (model, version, quantity, bounds), (*counts, total) = key, sums
    labels = {"model": model, "version": version, "quantity": quantity}
    for bound, count in zip([*bounds.split(), "+Inf"], accumulate(counts), strict=True):
        histogram.add_sample(f"{histogram.name}_bucket", labels | {"le": bound}, count)
    histogram.add_sample(f"{histogram.name}_count", labels, sum(counts))
    histogram.add_sample(f"{histogram.name}_sum", labels, total)


def _sums_of(records: list[Record]) -> dict[Key, list[float]]:
    alike = defaultdict(list)
    for record in records:
        alike[record.model, record.version, record.route, record.method, record.status].append(record)
    sums: dict[Key, list[float]] = defaultdict(lambda: [0])
    for (model, version, route, method, status), group in alike.items():
        served = ("", "") if model is None else (as_utf8(model), str(version))
        sums["requests", *served, route, method, str(status)][0] += len(group)
        if model is not None:
            sums["rows", *served, route][0] += sum(record.rows for record in group)
        latency = sums.setdefault(("latency", *served, route), [0] * (len(_BOUNDS) + 2))  # buckets, +Inf, seconds
        for record in group:
            latency[bisect_left(_BOUNDS, record.seconds)] += 1
            latency[-1] += record.seconds
            if record.trial:
                sums["trials", *served][0] += record.rows
            if record.stopped:
                sums["stopped", *served, record.stopped][0] += 1
            for code, rows in record.warnings.items() if record.warnings else ():
                sums["warnings", *served, code][0] += rows
    return sums
