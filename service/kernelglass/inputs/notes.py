"""The warnings of one request."""

from collections.abc import Iterable
from typing import Any

_MOST_FEATURES = 1000  # for one code: keys are the caller's to invent


class Notes:
    """One warning for each code and feature. The first message stands for all its rows."""

    def __init__(self) -> None:
        self._entries: dict[tuple[str, str | None], tuple[str, set[int]]] = {}

    def add(self, code: str, feature: str | None, rows: Iterable[int], message: str) -> None:
        if code == "unknown_feature" and (code, feature) not in self._entries and len(self._entries) > _MOST_FEATURES:
            feature, message = None, "Further keys are no features of this model, and were ignored."
        self._entries.setdefault((code, feature), (message, set()))[1].update(rows)

    def add_reason(self, code: str, feature: str | None, rows: Iterable[int], message: str) -> None:
        """Like `add`, but a different message is kept beside the first."""
        self.add(code, feature, rows, message)
        earlier, all_rows = self._entries[code, feature]
        if message not in earlier:
            self._entries[code, feature] = f"{earlier} {message}", all_rows

    def as_reply(self) -> list[dict[str, Any]]:
        if not self._entries:
            return []
        return [
            {
                "code": code,
                "message": message,
                **({} if feature is None else {"feature": feature}),
                "rows": sorted(rows),
            }
            for (code, feature), (message, rows) in self._entries.items()
        ]
