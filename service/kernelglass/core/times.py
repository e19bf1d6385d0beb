"""Moments as people write them, and as replies give them."""

import re
from datetime import UTC, datetime, timedelta

_AGO = re.compile(r"([0-9]{1,9})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_LOST_PLUS = re.compile(r"(?<=:[0-9]{2})((?:\.[0-9]+)?) (?=[0-9]{2}:[0-9]{2}$)")  # a query string makes a space of it
TIME_FORMS = "a time such as 2026-03-01 or 2026-03-01T09:30:00Z, or an age such as 12h or 30d"


def read_time(text: str) -> datetime:
    """A time without a zone is in UTC. Raises ValueError."""
    text = _LOST_PLUS.sub(r"\1+", text.strip())
    try:
        if ago := _AGO.fullmatch(text):
            return datetime.now(UTC) - timedelta(seconds=int(ago[1]) * _SECONDS[ago[2]])
        time = datetime.fromisoformat(text.upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"expected {TIME_FORMS}.") from None


def written_time(time: datetime) -> str:
    """In RFC 3339, with all its digits, so that it can be sent back as `since` or `until`."""
    return time.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
