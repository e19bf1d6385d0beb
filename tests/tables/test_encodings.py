# ruff: noqa: RUF001
import random

import pytest
from click.testing import CliRunner

import kernelglass
from kernelglass.cli import main
from kernelglass.core.charsets import reading_text
from kernelglass.errors import UnreadableInputError
from kernelglass.tables import open_table

WESTERN = "Isère Peña Zürich São Tromsø Malmö città forêt Noël cœur 20°C m² €5 l’eau Straße José µg"
OTHERS = {
    "cp1250": "zostań odejdź Łódź Wrocław Gdańsk miłość Częstochowa Białystok",
    "windows-1250": "Dvořák Plzeň Přerov měsíc Třebíč žlutý Děčín příjem",
    "cp1251": "да нет Москва покупатель остаётся уходит доставка возраст город заказ оплата наличными картой",
    "cp1253": "ναι όχι Αθήνα πελάτης παραγγελία ηλικία πόλη",
    "cp1254": "hayır Eskişehir Muğla müşteri Diyarbakır sipariş",
    "cp932": "はい いいえ 東京 大阪 顧客 注文",
}


def saved(words, encoding):
    return ("n,word\n" + "".join(f"{n},{word}\n" for n, word in enumerate(words))).encode(encoding)


def read(data, encoding=None):
    said = []
    with reading_text(encoding, said.append), open_table(data) as table:
        return [row.cells[1] for row in table], said


@pytest.mark.parametrize("words", [*([word] for word in WESTERN.split()), WESTERN.split()])
def test_western_words_stay_right_far_down_a_file(words):
    words = ["plain"] * 1500 + words
    found, [note] = read(saved(words, "cp1252"))
    assert found == words
    assert "windows-1252" in note


@pytest.mark.parametrize("encoding", OTHERS)
def test_other_languages_are_read_right_or_asked_about(encoding):
    chance, vocabulary = random.Random(0), OTHERS[encoding].split()
    for _ in range(20):
        words = chance.sample(vocabulary, chance.randint(2, len(vocabulary)))
        data = saved(words, encoding)
        assert read(data, encoding) == (words, [])
        try:
            found, _ = read(data)
        except UnreadableInputError as error:
            found = words if "--encoding" in str(error) else error
        assert found == words


def test_a_late_letter_has_a_say():
    words = [f"Kraków{chr(97 + n % 26)}{chr(97 + n // 26)}" for n in range(600)] + ["Wrocław"]
    found, [note] = read(saved(words, "cp1250"))
    assert found == words
    assert "windows-1250" in note


def test_a_question_shows_the_readings():
    with pytest.raises(UnreadableInputError, match=r'line 2: .*"да" in windows-1251'):
        read(saved(["да", "нет"], "cp1251"))


@pytest.mark.parametrize("order", [1, -1])
def test_a_mix_of_encodings_is_refused_until_one_is_named(order):
    data = b"n,word\n" + b"".join(["1,café\n".encode(), "2,café\n".encode("cp1252")][::order])
    with pytest.raises(UnreadableInputError, match="though other lines are"):
        read(data)
    assert read(data, "cp1252") == (["café", "café"], [])


def test_a_byte_order_mark_overrules_the_flag_and_unicode_draws_no_note():
    assert read(saved(["да"], "utf-8-sig"), "cp1251") == read(saved(["да"], "utf-8")) == (["да"], [])


def test_bytes_that_do_not_fit_the_named_encoding():
    with pytest.raises(UnreadableInputError, match="line 3: this is not valid utf-8"):
        read(saved(["a", "é"], "cp1252"), "utf-8")


def test_the_flag_settles_the_classes_of_a_trained_model(tmp_path):
    (file := tmp_path / "d.csv").write_bytes(saved(["да"] * 15 + ["нет"] * 15, "cp1251"))
    words = ["train", str(file), "--target", "word", "--type", "n=number", "--name", "m", "--models", str(tmp_path)]
    assert "--encoding" in CliRunner().invoke(main, words).output
    assert CliRunner().invoke(main, [*words, "--encoding", "windows-1251"]).exit_code == 0
    assert kernelglass.load(tmp_path / "m").card["classes"] == ["да", "нет"]
