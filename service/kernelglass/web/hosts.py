"""The names that a server without keys answers to.

A web site can point its own name at this machine, and the browser then lets its pages read our replies. Such a
request still has the site's name as its Host.
"""

import ipaddress
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import lru_cache

from kernelglass.core.settings import variable_of
from kernelglass.errors import SettingsError, UnknownHostError

_NOT_FOR_SALE = ("*.localhost", "*.local", "*.internal")
_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"
_PORT = r"(?::[0-9]*)?"
_SENT = re.compile(rf"(?:(?P<name>{_NAME})\.?|\[(?P<address>[^]]+)\]){_PORT}")
_LISTED = re.compile(rf"(?P<pattern>(?:\*\.)?{_NAME})\.?{_PORT}")
_SETTING = f"--allowed-hosts or {variable_of('allowed_hosts')}"


def host_check(listed: str | None) -> Callable[[str], None]:
    patterns = [*_NOT_FOR_SALE, *(_pattern(part.strip()) for part in (listed or "").split(",") if part.strip())]

    @lru_cache(maxsize=64)
    def check_host(header: str) -> None:
        # Every browser sends a Host, so a request without one is from no web page.
        if header and not _is_allowed(header, patterns):
            raise UnknownHostError(
                f"This server has no API keys, so it does not answer to the name {header[:100]!r}. "
                f"If that name is yours, add it to {_SETTING}, or give the server keys."
            )

    return check_host


def _is_allowed(header: str, patterns: list[str]) -> bool:
    sent = _SENT.fullmatch(header.lower())
    if sent is None:
        return False
    name = sent["name"]
    if name is None:
        return _is_address(sent["address"])
    return "." not in name or _is_address(name) or any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_address(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _pattern(text: str) -> str:
    if found := _LISTED.fullmatch(text.lower()):
        return found["pattern"]
    raise SettingsError(
        f"{_SETTING}: {text!r} is not a host's name. Give names such as models.example.com or *.example.com."
    )
