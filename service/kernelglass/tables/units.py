"""The signs that a spreadsheet shows around a number: a currency, a percent sign, or brackets for a loss."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

PERCENT = "%"
_SIGNS = r"(?:US|[ACR]|AU|CA|NZ|HK|MX)?\$|[£¥￥\u20a0-\u20bf]"
_CODES = "USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN|CZK|HUF|RUB"
_CURRENCY = rf"{_SIGNS}|{_CODES}|kr\.?|zł|Kč|Ft|Rs\.?"
_SAME = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "￥": "¥", "INR": "₹", "BRL": "R$", "PLN": "zł", "CZK": "Kč"}
_DRESSED = re.compile(
    rf"(?P<outer>[-+(]?) *(?:(?P<before>{_CURRENCY}|%) *)?(?P<inner>[-+(]?)"
    rf"(?P<digits>[0-9.,][0-9.,' ]*?|-)(?P<close>\)?) *(?P<after>{_CURRENCY}|%)?(?P<end>\)?)"
)
_LONGEST = 60


class Amount(NamedTuple):
    digits: str  # with a minus sign, if it is negative
    unit: str | None


def amount_in(text: str) -> Amount:
    """A text that is no amount comes back whole, without a unit."""
    found = _DRESSED.fullmatch(text) if len(text) < _LONGEST else None
    if not found or (found["before"] and found["after"]):
        return Amount(text, None)
    signs = found["outer"] + found["inner"] + found["close"] + found["end"]
    unit, digits = found["before"] or found["after"], found["digits"].strip()
    if signs not in ("", "+", "-", "()") or (digits == "-" and unit in (None, PERCENT)):
        return Amount(text, None)
    if digits == "-":  # the accounting format's zero
        digits = "0"
    return Amount("-" + digits if signs in ("-", "()") else digits, unit and _SAME.get(unit, unit.rstrip(".")))


def commonest_unit(units: Iterable[str | None]) -> str | None:
    counts = Counter(filter(None, units))
    return max(counts, key=counts.__getitem__, default=None)
