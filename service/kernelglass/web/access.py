"""Who may connect. Each route declares what it `needs`. Where there are no keys, a known Host stands for one."""

import ipaddress
from collections.abc import Callable
from typing import Literal, TypeVar, cast

from flask import Request, current_app

from kernelglass.core.caller import KEYLESS, Caller, Right
from kernelglass.core.settings import Settings, variable_of
from kernelglass.errors import ForbiddenError, SettingsError, UnauthorizedError
from kernelglass.web.bodies import current_request
from kernelglass.web.context import http_context
from kernelglass.web.cors import origins_in
from kernelglass.web.hosts import host_check
from kernelglass.web.key_ring import KeyRing

# "no key" is for routes that show nothing of a model, not even its name. "all models" is a key without `models=`.
Need = Right | Literal["no key", "any key", "all models"]
_ANSWERED_BY_INFERENCE = frozenset({"any key", "predict", "explain"})  # which applies a key's `where`
View = TypeVar("View", bound=Callable[..., object])


def needs(*any_of: Need) -> Callable[[View], View]:
    """Declares who may call a view. It goes below the decorators that name its paths."""

    def declare(view: View) -> View:
        vars(view)["needs"] = any_of
        return view

    return declare


def obeys_where(view: View) -> View:
    """Opens a view of records, examples or changes to a key with `where`, whose filter it must then apply."""
    vars(view)["obeys_where"] = True
    return view


def needs_of(view: object) -> tuple[Need, ...]:
    return getattr(view, "needs", ())


def access_check(settings: Settings) -> Callable[[], None]:
    """What to call first on each request. Views read the body, so a refused one is never parsed or held."""
    keys = None if settings.api_keys is None and settings.api_keys_file is None else KeyRing(settings)
    check_host = host_check(settings.allowed_hosts)

    def check_access() -> None:
        request = current_request()
        needed = _needs_of_request(request)
        if needed == ("no key",):
            return
        if keys is not None:
            caller = _caller_by(request.environ.get("HTTP_AUTHORIZATION", ""), keys)
        else:
            check_host(request.environ.get("HTTP_HOST", ""))
            caller = KEYLESS
        http_context().caller = caller
        _require_one_of(needed, caller)
        if caller.where and not _ANSWERED_BY_INFERENCE.issuperset(needed):
            _require_obeying_view(request, caller)

    return check_access


def _needs_of_request(request: Request) -> tuple[Need, ...]:
    if request.url_rule is not None:
        return needs_of(current_app.view_functions[request.url_rule.endpoint])
    # No view will run. A mounted app's prefix without its closing slash is redirected to the index.
    return ("no key",) if request.path == "/" else ("any key",)


def _require_obeying_view(request: Request, caller: Caller) -> None:
    if not getattr(current_app.view_functions[str(request.endpoint)], "obeys_where", False):
        raise ForbiddenError(f'The key "{caller.name}" is limited to some rows. This needs one without "where=".')


def _require_one_of(needed: tuple[Need, ...], caller: Caller) -> None:
    if "any key" in needed or not caller.rights.isdisjoint(needed):
        return
    if not needed:
        raise ForbiddenError("This route does not declare which right it needs, so nobody may call it.")
    if needed[0] != "all models":
        caller.require(cast(Right, needed[0]))
    elif caller.models is not None:
        raise ForbiddenError(f'The key "{caller.name}" is limited to some models. This needs one without "models=".')


def is_meant_for_others(settings: Settings) -> bool:
    """Whether requests may come from beyond loopback. In a container they do, even with a port published on it."""
    return bool(settings.api_keys or settings.api_keys_file or settings.open or settings.published_host)


def refuse_other_machines() -> None:
    """For an app without keys that cannot know where its server listens, in place of `check_exposure`."""
    request = current_request()
    if not (_needs_of_request(request) == ("no key",) or _is_this_machine(request.remote_addr)):
        raise UnauthorizedError(
            "This server has no API keys, so it answers only its own machine. Give create_app api_keys or "
            f"api_keys_file. If anyone may see training rows, give it open=True or set {variable_of('open')}=true."
        )


def _is_this_machine(client: str | None) -> bool:
    if not client:  # a Unix socket, or a call within the process
        return True
    try:
        return ipaddress.ip_address(client.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return client == "<local>"  # Werkzeug's name for a Unix socket


def check_exposure(address: str, settings: Settings) -> str | None:
    """Call it before binding to this numeric address. Gives a warning where `--open` lets strangers in."""
    if settings.api_keys or settings.api_keys_file:
        return None
    reached_at = settings.published_host or address
    if not _is_loopback(reached_at):
        strangers = f"anyone who can reach this machine at {reached_at}"
    elif "*" in origins_in(settings.cors_origins):
        strangers = 'any web site that you visit, since the allowed origins include "*"'
    else:
        return None
    danger = f"With no API key, explanations would reveal training rows to {strangers}."
    remedy = f"Set {variable_of('api_keys')} or {variable_of('api_keys_file')}"
    if settings.open:
        return f"{danger} {remedy} to prevent that."
    raise SettingsError(f"{danger} {remedy}. If anyone may see them, give --open or set {variable_of('open')}=true.")


def _is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address.strip("[]")).is_loopback
    except ValueError:
        raise SettingsError(
            f"--published-host or {variable_of('published_host')}: expected an address such as 127.0.0.1, "
            f"got {address!r}."
        ) from None


def _caller_by(header: str, keys: KeyRing) -> Caller:
    scheme, _, key = header.partition(" ")
    is_bearer = scheme.lower() == "bearer"
    caller = keys.caller_with(key.strip()) if is_bearer else None
    if caller is None:
        cause = "The API key was not accepted" if is_bearer else "This server needs an API key"
        raise UnauthorizedError(f'{cause}. Send one of its keys in the header "Authorization: Bearer KEY".')
    return caller
