import hashlib
import itertools
import os
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from kernelglass.cli import main
from kernelglass.core.caller import Caller
from kernelglass.core.settings import Settings
from kernelglass.errors import SettingsError
from kernelglass.web.key_ring import KeyRing

HASH = "sha256:" + hashlib.sha256(b"sesame").hexdigest()


class Followed:
    """A keys file, and a server's view of it on a clock that the test moves."""

    def __init__(self, folder, text, **settings):
        self.path, self.now = folder / "keys", 0.0
        self.path.write_text(text)
        self.ring = KeyRing(Settings(api_keys_file=self.path, **settings), lambda: self.now)

    def accepted(self, *keys):
        self.now += 1
        return [key for key in keys if self.ring.caller_with(key)]


def test_a_hashed_key_has_its_name_rights_and_models(tmp_path):
    empty = hashlib.sha256(b"").hexdigest()
    keys = Followed(tmp_path, f"{HASH}\tmodels=a,größe  name=app may=explain,manage\r\none, two==\nsha256:{empty}\n")
    assert keys.ring.caller_with("sesame") == Caller("app", frozenset({"explain", "manage"}), frozenset({"a", "größe"}))
    assert keys.ring.caller_with("two==") == Caller("line-2", frozenset({"predict", "explain", "examples"}))
    assert keys.accepted(HASH, HASH[7:], "") == []


@pytest.mark.parametrize(
    "line",
    [
        *(
            "sesame may=predcit",
            "sesame may=",
            "sesame may=predict,",
            "sesame may=predict, explain",
            "sesame may = predict",
        ),
        "sesame mya=predict",
        "sesame May=predict",
        "sesame may:predict",
        "sesame predict",
        "sesame # may=predict",
        *(
            "sesame,may=predict",
            "sesame, may=predict",
            "sesame, mdoels=a",
            "sesame,predict",
            "may=predict",
            "name=a sesame",
        ),
        *(
            "sesame may=predict,models=a",
            "sesame models=a,may=predict",
            "sesame may=predict may=manage",
            "sesame name=",
        ),
        *(
            "sesame models=",
            "sesame models=*",
            "sesame where=tenant",
            "sesame,other may=predict",
            "first may=predict",
        ),
        "sesame;may=predict",
        "sha256:sesame",
        HASH[:-1],
        HASH.upper(),
        HASH.replace(":", "="),
    ],
)
def test_a_mistyped_line_is_an_error_that_names_it_and_shows_no_key(tmp_path, line):
    with pytest.raises(SettingsError, match="line 3: ") as caught:
        Followed(tmp_path, f"# keys\nfirst\n{line}\n")
    assert "sesame" not in str(caught.value)


def test_the_variable_cannot_widen_a_key_of_the_file(tmp_path):
    with pytest.raises(SettingsError, match="also in KERNELGLASS_API_KEYS"):
        Followed(tmp_path, f"{HASH} may=predict\n", api_keys="sesame")


def test_keys_are_added_and_revoked_while_it_runs(tmp_path):
    keys = Followed(tmp_path, "one\ntwo")
    keys.path.write_text("new\ntwo")
    assert keys.accepted("one", "two", "new") == ["two", "new"]


@pytest.mark.parametrize(
    "text", [None, "", "# none\n", "one\ntwo may=predcit\n", "one\n" + " " * 2**20 + "\n"], ids=range(5)
)
def test_a_file_that_goes_bad_opens_nothing_until_it_is_mended(tmp_path, caplog, text):
    keys = Followed(tmp_path, "one\n", api_keys="fixed")
    keys.path.unlink()
    if text is not None:
        keys.path.write_text(text)
        os.utime(keys.path, (0, 0))
    for _ in range(2):
        assert keys.accepted("one", "two", "", "fixed") == ["fixed"]
    assert caplog.text.count("none of its keys is accepted") == 1
    keys.path.write_text("one\n")
    assert keys.accepted("one") == ["one"]


def test_a_line_that_is_still_being_written_opens_nothing(tmp_path):
    keys = Followed(tmp_path, "one\n")
    keys.path.write_text("one\ntwo")
    assert keys.accepted("one", "two") == ["one"]
    os.utime(keys.path, (0, 0))
    assert keys.accepted("one", "two") == ["one", "two"]


@pytest.mark.parametrize("cut", ["two", "two ", "two may=predict"])
def test_a_copy_that_stalls_does_not_widen_a_known_key(tmp_path, caplog, cut):
    keys = Followed(tmp_path, "one\ntwo may=predict models=a\n")
    for text in ("", f"one\n{cut}"):
        keys.path.write_text(text)
        assert keys.accepted("two") == []
    os.utime(keys.path, (0, 0))
    assert keys.accepted("two") == []
    assert "line 2: The file ends within" in caplog.text
    keys.path.write_text(f"one\n{cut}\n")
    assert keys.accepted("two") == ["two"]


def test_no_beginning_of_the_commands_line_starts_a_server_with_a_wider_key(tmp_path):
    key = make_key(tmp_path / "whole", "partner", "--may", "predict,explain", "--models", "ab").stdout.strip()
    line, callers = (tmp_path / "whole").read_text(), set()
    for length in range(len(line)):
        with suppress(SettingsError):
            callers.add(Followed(tmp_path, line[:length]).ring.caller_with(key))
    rights = [{"predict"}, {"predict", "explain"}]
    assert callers - {None} == {Caller("partner", frozenset(each), frozenset({"ab"})) for each in rights}


def test_keys_from_a_pipe_are_read_once():
    reader, writer = os.pipe()
    os.write(writer, b"one\n")
    os.close(writer)
    ring = KeyRing(Settings(api_keys_file=Path(f"/dev/fd/{reader}")), itertools.count().__next__)
    os.close(reader)
    assert ring.caller_with("one")


def make_key(path, *words):
    return CliRunner().invoke(main, ["key", *words, "--api-keys-file", str(path)])


@pytest.mark.parametrize("before", [None, "", "# ours\nold"])
def test_the_command_prints_a_key_and_stores_its_hash(tmp_path, before):
    path = tmp_path / "keys"
    if before is not None:
        path.write_text(before)
    key = make_key(path, "partner", "--may", "explain,predict", "--models", "a", "--models", "b").stdout.strip()
    line = f"sha256:{hashlib.sha256(key.encode()).hexdigest()} name=partner models=a,b may=predict,explain"
    assert path.read_text().splitlines() == [*(before or "").splitlines(), line]
    assert KeyRing(Settings(api_keys_file=path)).caller_with(key).name == "partner"


@pytest.mark.parametrize(
    ("before", "words"),
    [
        ("old\n", ["app", "--may", "predcit"]),
        ("old\n", ["app\nother", "--may", "predict"]),
        ("old\n", ["app", "--may", "predict", "--models", ""]),
        ("old\n", ["app", "--may", "predict", "--models", "a\nother"]),
        ("old\n", ["app"]),
        (f"{HASH} name=cut", ["app", "--may", "predict"]),
        ("old may=\n", ["app", "--may", "predict"]),
    ],
)
def test_a_refused_command_changes_nothing(tmp_path, before, words):
    (tmp_path / "keys").write_text(before)
    result = make_key(tmp_path / "keys", *words)
    assert (result.stdout, "Error: " in result.stderr, (tmp_path / "keys").read_text()) == ("", True, before)
