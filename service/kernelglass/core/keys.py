"""What a list of API keys says. No message shows a word of it that could be a key."""

import re
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote, unquote

from kernelglass.core.caller import BARE_KEY_RIGHTS, RIGHTS, Caller, Right
from kernelglass.core.settings import variable_of
from kernelglass.core.where import Where, marks_of, where_in
from kernelglass.errors import SettingsError

Keys = dict[str, Caller]  # by the key's hash

# Not named by its path, in case a key was given in its place.
KEYS_FILE = f"The key file ({variable_of('api_keys_file')} or --api-keys-file)"
LARGEST_FILE_BYTES = 2**20
_OPTION = re.compile(r"([A-Za-z]{2,10})=(.*)")
_STRAY_OPTION = re.compile(r"(^[A-Za-z]{2,10}|name|may|models|where)=[^=]")  # A key in base64 may end in "=".
_HASH = re.compile(r"sha256:([0-9a-fA-F]{64})")
_NAME = re.compile(r"[\w.@-]{1,60}")
_EXAMPLE = "KEY name=partner may=predict,explain models=credit,fraud"


def hash_of(key: str) -> str:
    return sha256(key.encode(errors="backslashreplace")).hexdigest()


def read_keys_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise SettingsError(f"{KEYS_FILE} cannot be read: {error.strerror}. Check its path and permissions.") from None


def keys_in_file(content: bytes, others: Keys | None = None) -> Keys:
    """`others` are the keys that were given elsewhere, which the file may repeat but not contradict."""
    if len(content) > LARGEST_FILE_BYTES:
        raise SettingsError(f"{KEYS_FILE} may hold at most 1 MiB. Check its path.")
    lines = content.decode("utf-8-sig", errors="replace").splitlines()
    keys = _keys_on(["" if line.lstrip().startswith("#") else line for line in lines], KEYS_FILE, "line")
    if not content.endswith((b"\n", b"\r")) and lines and _may_lack_its_rights(lines[-1]):
        raise cut_short(len(lines))
    for key_hash, caller in (others or {}).items():
        if not _opens_the_same(keys.get(key_hash, caller), caller):
            raise SettingsError(
                f'{KEYS_FILE}: the key "{keys[key_hash].name}" is also in {variable_of("api_keys")}, '
                "with other rights or models. Keep one of the two."
            )
    return keys


def cut_short(line: int) -> SettingsError:
    return SettingsError(
        f"{KEYS_FILE}, line {line}: The file ends within this line, so a copy may have stalled before the key's "
        "limits. If the line is whole, end it with a line break."
    )


def _may_lack_its_rights(line: str) -> bool:
    """Plain keys are exempt, since secret stores write them without a line break."""
    words = line.split()
    if not words or words[0].startswith("#") or any(word.startswith("may=") for word in words):
        return False
    return bool(_HASH.match(words[0])) or any(word.startswith(("name=", "models=", "where=")) for word in words)


def keys_in_variable(text: str) -> Keys:
    return _keys_on(text.split("\n"), variable_of("api_keys"), "variable line")


def caller_named(name: str, may: str | None, models: str | None, where: str | None = None) -> Caller:
    if not _NAME.fullmatch(name):
        raise SettingsError("A key's name has up to 60 letters, digits and any of - _ . @.")
    rights = BARE_KEY_RIGHTS if may is None else frozenset(map(_right, _items("may", may)))
    names = None if models is None else frozenset(_items("models", models))
    return Caller(name, rights, names, None if where is None else _where(where))


def _where(text: str) -> Where:
    try:
        where = where_in(text.split(","), ":")
    except ValueError:
        where = {}
    if not where or any("" in values for values in where.values()):
        raise SettingsError('"where" takes COLUMN:VALUE, with commas between several, as in where=tenant:a,tenant:b.')
    return {unquote(column): list(map(unquote, values)) for column, values in where.items()}


def written_where(where: Where) -> str:
    """As the option `where` takes it. Spaces, commas and the like are written as in a URL."""
    return ",".join(
        f"{quote(name)}:{quote(str(value), safe='/@')}" for name, values in where.items() for value in values
    )


def _keys_on(lines: list[str], source: str, unit: str) -> Keys:
    keys: Keys = {}
    for number, line in enumerate(lines, 1):
        try:
            written, caller = _read_line(line, f"{unit} {number}".replace(" ", "-"))
            for key_hash in map(_hash_written_as, written):
                if not _opens_the_same(keys.setdefault(key_hash, caller), caller):
                    raise SettingsError("An earlier line gives this key other rights or models. Keep one of the two.")
        except SettingsError as error:
            raise SettingsError(f"{source}, line {number}: {error}") from None
    return keys


def _opens_the_same(one: Caller, other: Caller) -> bool:
    same_rows = set(marks_of(one.where)) == set(marks_of(other.where))
    return same_rows and (one.rights, one.models) == (other.rights, other.models)


def _read_line(line: str, default_name: str) -> tuple[list[str], Caller]:
    """Either bare keys with commas between them, or one key and its options."""
    bare = [key for part in line.split(",") if (key := part.strip())]
    if all(len(key.split()) == 1 for key in bare):
        return bare, caller_named(default_name, None, None)
    key, *words = line.split()
    options: dict[str, str] = {}
    for position, word in enumerate(words, 2):
        found = _OPTION.fullmatch(word)
        if not found:
            raise SettingsError(f'Word {position} is not an option. Write a line such as "{_EXAMPLE}".')
        option = found[1]
        if option not in ("name", "may", "models", "where"):
            raise SettingsError(f'"{option}" is not an option. The options are name, may, models and where.')
        if option in options:
            raise SettingsError(f'"{option}" is given twice. Give it once, with commas between its values.')
        options[option] = found[2]
    name = options.get("name", default_name)
    return [key], caller_named(name, options.get("may"), options.get("models"), options.get("where"))


def _hash_written_as(word: str) -> str:
    # Taken for a key, a stray option would be easy to guess, and would leave the key before it with every right.
    if _STRAY_OPTION.search(word) or word in RIGHTS or "," in word:
        raise SettingsError(f'Options follow one key on its line, after a space, as in "{_EXAMPLE}".')
    if word.lower().startswith("sha256"):
        found = _HASH.fullmatch(word)
        if not found:
            raise SettingsError('A hash is written as "sha256:" and 64 hexadecimal digits.')
        return found[1].lower()
    if not re.fullmatch("[!-~]+", word):
        raise SettingsError("The key has a character that is not ASCII. Use letters, digits and signs.")
    return hash_of(word)


def _items(option: str, text: str) -> list[str]:
    items = text.split(",")
    if not all(re.fullmatch(r"[^\s=*]+", item) for item in items):
        raise SettingsError(f'"{option}" takes whole names with commas between them, and no spaces, "=" or "*".')
    return items


def _right(word: str) -> Right:
    for right in RIGHTS:
        if right == word:
            return right
    raise SettingsError(f"{word[:12]!r} is not a right. The rights are {', '.join(RIGHTS)}.")
