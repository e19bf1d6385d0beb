"""Request ids, metrics and the request log. A request leaves one record; the work on it is done later, in batches."""

from kernelglass.web.monitoring.metrics import Metrics
from kernelglass.web.monitoring.observer import observe
from kernelglass.web.monitoring.request_log import RequestLog

__all__ = ["Metrics", "RequestLog", "observe"]
