"""API keys. Once there are any, every route needs one unless it is listed here."""

import ipaddress
import re
from collections.abc import Callable
from hashlib import sha256
from hmac import compare_digest
from pathlib import Path

from flask import Request

from kernelglass.errors import SettingsError, UnauthorizedError
from kernelglass.settings import Settings, variable_of

# None of these shows anything of a model, not even its name.
OPEN_ROUTES = frozenset(
    {
        *("/health/live", "/health/ready", "/v2", "/v2/health/live", "/v2/health/ready", "/ping", "/health"),
        *("/", "/ui/<path:file>", "/openapi.json", "/docs", "/docs/<file>"),
    }
)
_LARGEST_FILE_BYTES = 2**20


def key_check(settings: Settings) -> Callable[[Request], None]:
    """What to call first on each request. Views read the body, so a refused one is never parsed or held."""
    # Digests are all of one length, so comparing them tells nothing of a key's length either.
    digests = [sha256(key.encode()).digest() for key in _read_keys(settings)]

    def check_key(request: Request) -> None:
        if not digests:
            return
        scheme, _, key = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        sent = sha256(key.strip().encode(errors="backslashreplace")).digest()
        is_bearer = scheme.lower() == "bearer"
        if is_bearer and sum([compare_digest(sent, digest) for digest in digests]):
            return
        if request.url_rule is None or request.url_rule.rule not in OPEN_ROUTES:
            cause = "The API key was not accepted" if is_bearer else "This server needs an API key"
            raise UnauthorizedError(f'{cause}. Send one of its keys in the header "Authorization: Bearer KEY".')

    return check_key


def exposure_warning(address: str, settings: Settings) -> str | None:
    """What to tell whoever starts a server that is bound to this numeric address."""
    if settings.api_keys or settings.api_keys_file or ipaddress.ip_address(address).is_loopback:
        return None
    return (
        f"Listening on {address} with no API key. Anyone who can reach this port can use the models, and "
        f"explanations reveal training rows. Set {variable_of('api_keys')} or {variable_of('api_keys_file')}."
    )


def _read_keys(settings: Settings) -> list[str]:
    keys = []
    if settings.api_keys is not None:
        keys += _split(settings.api_keys, variable_of("api_keys"))
    if settings.api_keys_file is not None:
        # Not named by its path, in case a key was given in its place.
        source = f"The key file ({variable_of('api_keys_file')} or --api-keys-file)"
        keys += _split(_read_file(settings.api_keys_file, source), source)
    return keys


def _read_file(path: Path, source: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"{source} cannot be read: {error.strerror}. Check its path and permissions.") from None
    if len(content) > _LARGEST_FILE_BYTES:
        raise SettingsError(f"{source} is too large to be one. Check its path.")
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    return "\n".join(line for line in lines if not line.lstrip().startswith("#"))


def _split(text: str, source: str) -> list[str]:
    keys = [key for part in re.split("[,\n]", text) if (key := part.strip())]
    if not keys:
        raise SettingsError(f"{source} holds no key. Add one, or leave the setting out to serve without keys.")
    for position, key in enumerate(keys, 1):
        if not re.fullmatch("[!-~]+", key):
            raise SettingsError(
                f"{source}: key {position} has a space or a character that is not ASCII. "
                "Use letters, digits and signs, with a comma or a line end between keys."
            )
    return keys
