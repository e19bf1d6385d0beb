"""Which code page some words are in, where they are not Unicode.

charset-normalizer tells scripts apart, but not the Latin code pages in a table with a few accented words: there its
best guess garbles about half of the Western European files.
"""
# ruff: noqa: RUF001

import codecs

import regex

from kernelglass.core.quoting import quoted
from kernelglass.errors import UnreadableInputError

WESTERN = "windows-1252"
NAME_IT = "Save it as UTF-8, or name its encoding with --encoding (in a request, as the charset of Content-Type)."

# For each code page, the letters beyond ASCII of each of its languages. A few accents are too little for statistics,
# so a reading counts only if a language spells that way.
_LETTERS = {
    WESTERN: (
        "[äöüßé]",
        "[âçéîïôûü]|(?<=[aeiou])ë|(?<!i)ê|œ(?=[ui])|[àù]$|è(?=[^aeiouk]{1,3}e|s$)",  # French
        "[áéíóúüç]|ñ(?=[aeiouáéíóú])",  # Spanish
        "[áâàçéíóôú]|ê(?=[mnsv]|$)|ã(?=[oe])|(?<=[çhm])ã(?=s?$)|õ(?=e)",  # Portuguese
        "[àèéìòù]$",  # Italian
        "[àçéíïóúü]|è(?=n[cst]|[rstx]|$)|ò(?![aeiou])",  # Catalan
        "[åøé]|(?<![aeiouyjl])æ|æ(?=[^aeiou])",
        "[åäöé]",
        "[áðéíóöúýþ]|(?<![aeiouyjl])æ|æ(?=[^aeiou])",
    ),
    "windows-1250": ("[ąćęłńóśźż]", "[áčďéěíňóřšťúůýž]", "[áäčďéíĺľňóôŕšťúýž]", "[áéíóöőúüű]", "[čćđšž]", "[ăâîşţ]"),
    "windows-1254": ("[âçğıîöşûü\u0307]",),
    "windows-1257": ("[ąčęėįšųūž]", "[āčēģīķļņšūž]", "[äöõüšž]"),
}
_SCRIPTS = {
    "windows-1251": "[а-яёєіїґўђјљњћџѓќѕ]",
    "windows-1253": r"\p{Greek}",
    "windows-1255": r"\p{Hebrew}",
    "windows-1256": r"\p{Arabic}",
    "cp874": r"\p{Thai}",
    "cp932": r"[\p{Han}\u3041-\u30ff]",
    "gb18030": r"\p{Han}",
    "cp950": r"\p{Han}",
    "cp949": r"\p{Hangul}",
}
_SIGNS = r"[\s€£¥¢$§©®™°±²³µ¼½¾·\u00d7÷«»¿¡ºª\u00b4\u2013-\u2026‰№،؛؟\u3000-\u303f\uff01-\uff5e]"
_CASED = regex.compile(r"\p{Lu}*[a-z]*|(\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+)+|[A-Z]*\P{Lu}*[A-Z]*")
_SIGN_IN_WORD = regex.compile(
    r"\p{L}[£¥¢§©±²³¼½¾¿¡ºª‚]\p{L}|\p{L}{3}[³¹º¾¼¿£¥±]|^[£¥³¾¼º]\p{L}{2}|[À-ÿ][²³¢£¥µ]|[^\s«“][¡¿]|[°±§¶·][°±§¶·¢£¥]"
)
_SURE_SHARE = 0.95  # of the words; a few may be foreign names
_MIXED_SHARE = 0.8
_LEAD = 0.1  # in charset-normalizer's coherence, which runs from 0 to 1
_LETTERS_FOR_STATISTICS = 100


def choose_code_page(words: list[bytes], line: int) -> tuple[str, str]:
    """The code page, and a word as it reads there. Each of `words` has a byte beyond ASCII; the first is on `line`."""
    readings = {page: [word.decode(page, "replace") for word in words] for page in (*_LETTERS, *_SCRIPTS)}
    fitting = _fitting(words, readings)
    if len({tuple(readings[page]) for page in fitting}) == 1:
        return fitting[0], quoted(readings[fitting[0]][0])
    pages = fitting or [WESTERN, "windows-1250", "windows-1251"]
    telling = max(range(len(words)), key=lambda at: len({readings[page][at] for page in pages}))
    choices = ", ".join(f"{quoted(readings[page][telling])} in {page}" for page in pages[:5])
    raise UnreadableInputError(
        f"line {line}: this is not UTF-8, and the text does not settle its encoding. It has {choices}. {NAME_IT}"
    )


def _fitting(words: list[bytes], readings: dict[str, list[str]]) -> list[str]:
    """Windows-1252 wins a tie, or else a French file with one è would be asked about, because Czech has č there."""
    western = readings[WESTERN]
    shares = {page: _share_in_one_language(reading, page) for page, reading in readings.items()}
    best = max(_SURE_SHARE, *(shares[page] for page in _LETTERS))
    latin = [page for page in _LETTERS if shares[page] >= best]
    if WESTERN in latin and not _is_rare_in_the_west(western):
        return [WESTERN]
    # Names from several countries fit no one language.
    mixed = {page: _share_in_any_language(readings[page], page) for page in _LETTERS}
    if latin:
        return list(dict.fromkeys([*latin, WESTERN])) if mixed[WESTERN] == 1 else latin
    if mixed[WESTERN] >= max(_MIXED_SHARE, *mixed.values()) and not _is_rare_in_the_west(western):
        return [WESTERN]
    return _likeliest(words, [page for page in _SCRIPTS if shares[page] >= _SURE_SHARE])


def _likeliest(words: list[bytes], pages: list[str]) -> list[str]:
    """Alphabets other than the Latin one fit the same bytes, and only the frequencies of letters tell them apart."""
    from charset_normalizer import from_bytes

    sample = b" ".join(words)
    if len(sample) < _LETTERS_FOR_STATISTICS or not pages:
        return [*pages, WESTERN] if pages else []
    matches = from_bytes(sample, cp_isolation=pages, preemptive_behaviour=False, enable_fallback=False)
    best = max((match.coherence for match in matches), default=0)
    likely = [match.encoding for match in matches if match.coherence > best - _LEAD]
    return [page for page in pages if codecs.lookup(page).name in likely] if best else [*pages, WESTERN]


def _share_in_one_language(words: list[str], page: str) -> float:
    """The largest share of the words that one of the code page's languages could have."""
    if any("\ufffd" in word for word in words):
        return 0
    if page in _SCRIPTS:
        return sum(_is_spelled(word, _SCRIPTS[page], latin=False) for word in words) / len(words)
    return max(sum(_is_spelled(word, letters) for word in words) for letters in _LETTERS[page]) / len(words)


def _is_spelled(word: str, letters: str, latin: bool = True) -> bool:
    if latin and _SIGN_IN_WORD.search(word):
        return False
    for part in regex.split(_SIGNS, word):
        if part.isascii():
            continue
        if not _CASED.fullmatch(part) or not regex.fullmatch(f"(?:[a-z]|{letters})++", part.lower()):
            return False
        if latin and len(part) > 1 and not regex.search("[A-Za-z]", part):
            return False
    return True


def _share_in_any_language(words: list[str], page: str) -> float:
    return sum(any(_is_spelled(word, letters) for letters in _LETTERS[page]) for word in words) / len(words)


def _is_rare_in_the_west(words: list[str]) -> bool:
    """The letters of Icelandic are the commonest of Turkish, so they give Windows-1252 no head start."""
    return any(regex.search("[ðýþ]", word.lower()) for word in words)
