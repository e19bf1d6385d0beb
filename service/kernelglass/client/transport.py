"""One HTTP exchange: the key, timeouts, retries, and refusals as exceptions."""

import ipaddress
import random
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import IO, Any
from urllib.parse import urlsplit

import orjson
import requests

from kernelglass import errors

_BY_CODE = {
    kind.code: kind
    for kind in (
        errors.DeadlineExceededError,
        errors.DigestMismatchError,
        errors.ErasedError,
        errors.ExplanationsOffError,
        errors.ForbiddenError,
        errors.IncompatibleError,
        errors.ModelFailedError,
        errors.ModelFileError,
        errors.ModelNotFoundError,
        errors.NeedsRefitError,
        errors.NotEditableError,
        errors.NotPromotableError,
        errors.NotReadyError,
        errors.OverloadedError,
        errors.ReadOnlyError,
        errors.RecordNotFoundError,
        errors.RecordsUnavailableError,
        errors.StaleError,
        errors.StorageError,
        errors.TooLargeError,
        errors.UnauthorizedError,
        errors.UnknownHostError,
        errors.UnreadableInputError,
        errors.UnsupportedModelError,
        errors.VersionNotFoundError,
    )
}
# For the refusals of a proxy, which have no code.
_BY_STATUS = {
    401: errors.UnauthorizedError,
    413: errors.TooLargeError,
    429: errors.OverloadedError,
    502: errors.UnreachableError,
    503: errors.NotReadyError,
    504: errors.UnreachableError,
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.25, 8
_COMPILE_SECONDS = 600  # what a server allows a pushed model by default

Body = bytes | IO[bytes] | None


@contextmanager
def named_request(request_id: str | None) -> Iterator[str]:
    """Gives the id, or a new one, and has an error in the block carry it."""
    request_id = request_id or uuid.uuid4().hex
    try:
        yield request_id
    except errors.KernelglassError as error:
        error.request_id = request_id
        raise


class Transport:
    def __init__(self, url: str, api_key: str | None, timeout: float, retries: int) -> None:
        if not isinstance(url, str) or not re.fullmatch(r"https?://[^/?#\s]+[^?#\s]*", url, re.IGNORECASE):
            raise errors.SettingsError("url: expected an address such as http://localhost:8000.")
        if not isinstance(timeout, int | float) or not 0 < timeout < float("inf"):
            raise errors.SettingsError("timeout: expected a number of seconds above 0.")
        if not isinstance(retries, int) or retries < 0:
            raise errors.SettingsError("retries: expected a whole number from 0 up.")
        self._url, self._timeout, self._retries = url.rstrip("/"), timeout, retries
        self.shown_url = re.sub(r"//[^/]*@", "//", self._url)  # without a password
        self._session = requests.Session()
        # requests would hand even a call to this machine, with its rows and key, to the proxy in HTTP_PROXY.
        host = _host_of(url)
        self._proxies = {"no_proxy": host} if _is_this_machine(host) else {}
        if api_key:
            self._session.auth = _Bearer(api_key)

    def close(self) -> None:
        self._session.close()

    def call(
        self, path: str, expected_field: str, body: Body = None, method: str = "POST", request_id: str | None = None
    ) -> dict[str, Any]:
        """The reply to a GET, or to `body`, which is JSON or a model's file.

        Each call is safe to repeat: what writes does so once, and the server knows a repeat by its request id.
        """
        with named_request(request_id) as name:
            return self._retried("GET" if body is None else method, path, expected_field, body, name)

    def _retried(self, method: str, path: str, expected_field: str, body: Body, request_id: str) -> dict[str, Any]:
        timeout = self._timeout if isinstance(body, bytes | None) else self._timeout + _COMPILE_SECONDS
        attempt = 0
        while True:
            pause = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE)
            try:
                response = self._send(method, path, body, timeout, request_id)
            except requests.RequestException as failure:
                if attempt == self._retries or not _worth_retrying(failure):
                    raise errors.UnreachableError(self._why_unreachable(failure, timeout)) from failure
            else:
                reply = _json_object(response)
                if response.status_code in (200, 201) and expected_field in reply:
                    return reply
                if response.status_code == 413:
                    self.close()  # A server that left the body unread drops the connection, and may not say so.
                refusal, pause = self._refusal(response, reply), _retry_after(response, pause)
                temporary = isinstance(refusal, errors.NotReadyError | errors.UnreachableError)
                if not temporary or isinstance(refusal, errors.ModelFailedError) or attempt == self._retries:
                    raise refusal
                if "Retry-After" in response.headers and pause > self._timeout:
                    raise refusal
            # A little longer, by chance, so that clients turned away together do not come back together.
            time.sleep(pause * random.uniform(1, 1.25))
            attempt += 1

    def _send(self, method: str, path: str, body: Body, timeout: float, request_id: str) -> requests.Response:
        headers = {"X-Request-ID": request_id}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/json"
        elif body is not None:
            headers["Content-Type"] = "application/octet-stream"
            body.seek(0)  # an earlier try has read it
        # A redirect would turn a POST into a GET, or take the instances to another host.
        return self._session.request(
            method,
            self._url + path,
            data=body,
            headers=headers,
            timeout=timeout,
            allow_redirects=False,
            proxies=dict(self._proxies),  # a copy, since requests adds to it
        )

    def _why_unreachable(self, failure: requests.RequestException, timeout: float) -> str:
        if _is_slow_answer(failure):
            return f"{self.shown_url} did not answer within {timeout:g} seconds. Raise timeout=, or ask for less."
        reason = str(_root_cause(failure)).replace(self._url, self.shown_url)
        return f"{self.shown_url} cannot be reached ({reason}). Check the address, and that the server runs."

    def _refusal(self, response: requests.Response, problem: dict[str, Any]) -> errors.KernelglassError:
        status, code, detail = response.status_code, problem.get("code"), problem.get("detail")
        if not isinstance(code, str) or not isinstance(detail, str):
            advice = (
                f"Use {response.headers['Location']}" if response.is_redirect else "Check the address, or the proxy"
            )
            said = f"{self.shown_url} answered {status} {response.reason}, not as a kernelglass server does. {advice}."
            return _BY_STATUS.get(status, errors.KernelglassError)(said)
        if code == errors.InvalidInputError.code:
            faults = [errors.Fault(each["row"], each["feature"], each["message"]) for each in problem.get("errors", ())]
            return errors.InvalidInputError(faults or detail)
        refusal = (_BY_CODE.get(code) or _BY_STATUS.get(status, errors.KernelglassError))(detail)
        refusal.code = code
        if isinstance(refusal, errors.TooLargeError) and isinstance(problem.get("max_rows"), int):
            refusal.max_rows = problem["max_rows"]
        return refusal


class _Bearer(requests.auth.AuthBase):
    """As a plain header, the key would lose to an entry in the user's .netrc."""

    def __init__(self, key: str) -> None:
        self._key = key.strip()  # One read from a file ends in a newline.
        if not (self._key.isascii() and self._key.isprintable()):
            raise errors.SettingsError("api_key: it has a character that a header cannot hold. Copy it again.")

    def __call__(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        raise errors.SettingsError("url: expected an address such as http://localhost:8000.") from None


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def _worth_retrying(failure: requests.RequestException) -> bool:
    """Not a slow answer: the server is still working on it, and a repeat would only add to its load."""
    broken = isinstance(failure, requests.ConnectionError | requests.exceptions.ChunkedEncodingError)
    return broken and not isinstance(failure, requests.exceptions.SSLError) and not _is_slow_answer(failure)


def _is_slow_answer(failure: requests.RequestException) -> bool:
    """requests calls it a ConnectionError if the time runs out inside a body, whether ours or the reply's."""
    if isinstance(failure, requests.ConnectTimeout | requests.exceptions.ProxyError):
        return False
    return isinstance(failure, requests.ReadTimeout) or isinstance(_root_cause(failure), TimeoutError)


def _root_cause(failure: BaseException) -> BaseException:
    cause = failure.__cause__ or failure.__context__
    return failure if cause is None else _root_cause(cause)


def _json_object(response: requests.Response) -> dict[str, Any]:
    try:
        content = orjson.loads(response.content)
    except orjson.JSONDecodeError:
        return {}
    return content if isinstance(content, dict) else {}


def _retry_after(response: requests.Response, default: float) -> float:
    """The header holds seconds or a date."""
    text = response.headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        return float(text) if text.isdigit() else max(parsedate_to_datetime(text).timestamp() - time.time(), 0)
    return default
