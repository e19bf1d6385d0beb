"""What can go wrong, each with a stable `code`. Messages say what, where and what to do."""

from collections.abc import Sequence
from dataclasses import dataclass

__all__ = [
    "DeadlineExceededError",
    "DigestMismatchError",
    "ErasedError",
    "ExplanationsOffError",
    "Fault",
    "ForbiddenError",
    "IncompatibleError",
    "InvalidInputError",
    "KernelglassError",
    "ModelFailedError",
    "ModelFileError",
    "ModelNotFoundError",
    "NeedsRefitError",
    "NotEditableError",
    "NotPromotableError",
    "NotReadyError",
    "OutOfMemoryError",
    "OverloadedError",
    "ReadOnlyError",
    "RecordNotFoundError",
    "RecordsUnavailableError",
    "SettingsError",
    "StaleError",
    "StorageError",
    "TooLargeError",
    "UnauthorizedError",
    "UnknownHostError",
    "UnreachableError",
    "UnreadableInputError",
    "UnsupportedModelError",
    "VerificationError",
    "VersionNotFoundError",
]


class KernelglassError(Exception):
    """The base of every error that is the input's fault or the moment's, and no bug of ours."""

    code = "error"
    request_id: str | None = None  # of the `Client`'s call that raised it


@dataclass(frozen=True)
class Fault:
    """One thing wrong with a request. `row` counts from 0; `feature` may also name an option."""

    row: int | None
    feature: str | None
    message: str

    def __str__(self) -> str:
        place = [] if self.row is None else [f"row {self.row}"]
        if self.feature is not None:
            place.append(f'"{self.feature}"')
        return f"{', '.join(place)}: {self.message}" if place else self.message


def _first_of(faults: Sequence[Fault]) -> str:
    return f"{faults[0]} (and {len(faults) - 1} more)" if len(faults) > 1 else str(faults[0])


class InvalidInputError(KernelglassError):
    """Instances or options that the model cannot take. `errors` lists the faults."""

    code = "invalid_input"

    def __init__(self, errors: Sequence[Fault] | str) -> None:
        self.errors = [Fault(None, None, errors)] if isinstance(errors, str) else list(errors)
        super().__init__(self.errors)

    def __str__(self) -> str:
        return _first_of(self.errors)


class UnreadableInputError(KernelglassError):
    """A request body or data file that does not parse."""

    code = "unreadable_input"


class TooLargeError(KernelglassError):
    """A request past a limit on its size, rows, work or reply. `max_rows` of its first rows fit, if that is known."""

    code = "too_large"
    max_rows: int | None = None


class DeadlineExceededError(KernelglassError):
    """The server stopped a request that took too long. Sending it again would end the same way."""

    code = "deadline_exceeded"


class ModelNotFoundError(KernelglassError):
    code = "model_not_found"


class VersionNotFoundError(ModelNotFoundError):
    code = "version_not_found"


class ErasedError(KernelglassError):
    """The version was deleted by an erasure."""

    code = "erased"


class RecordNotFoundError(KernelglassError):
    code = "record_not_found"


class NotReadyError(KernelglassError):
    """The version is still loading. The same request may succeed in a moment."""

    code = "not_ready"


class ModelFailedError(NotReadyError):
    """The version's file or settings could not be loaded."""

    code = "model_failed"


class OverloadedError(NotReadyError):
    """The server has more requests than it can take. The same request may succeed in a moment."""

    code = "overloaded"


class RecordsUnavailableError(NotReadyError):
    """The database of records cannot be read or written. A model that records gives no answer until it can."""

    code = "records_unavailable"


class UnreachableError(KernelglassError):
    """The client got no answer from the server: no connection, a broken one, or none in time."""

    code = "unreachable"


class UnauthorizedError(KernelglassError):
    """The server asks for an API key, and none of its keys was sent."""

    code = "unauthorized"


class ForbiddenError(KernelglassError):
    """The API key was accepted, but lacks the right that the request needs."""

    code = "forbidden"


class UnknownHostError(KernelglassError):
    """The server has no keys, and was called by a name that it does not know as its own."""

    code = "unknown_host"


class VerificationError(KernelglassError):
    """An explanation that does not add up, or lacks what a check needs. `errors` lists the faults."""

    code = "verification_failed"

    def __init__(self, errors: Sequence[Fault]) -> None:
        self.errors = list(errors)
        super().__init__(self.errors)

    def __str__(self) -> str:
        return _first_of(self.errors)


class DigestMismatchError(KernelglassError):
    code = "digest_mismatch"


class ExplanationsOffError(KernelglassError):
    code = "explanations_off"


class IncompatibleError(KernelglassError):
    """A version whose features or classes are not the default's, and whose promotion was not forced."""

    code = "incompatible"


class NotPromotableError(KernelglassError):
    """A version that is not ready, or whose files or settings have a fault."""

    code = "not_promotable"


class NotEditableError(KernelglassError):
    """A model that only a refit can change, or whose rows have no ids."""

    code = "not_editable"


class NeedsRefitError(KernelglassError):
    """The default version holds the rows to erase, and cannot be edited."""

    code = "needs_refit"


class StaleError(KernelglassError):
    """An edit whose base is not the default version, or an erasure whose plan is out of date."""

    code = "stale"


class ReadOnlyError(KernelglassError):
    """The registry folder may not be written."""

    code = "read_only"


class StorageError(KernelglassError):
    """A write failed, as on a full disk."""

    code = "cannot_store"


class OutOfMemoryError(KernelglassError, MemoryError):
    """This process ran out of memory. The model and the data may well be sound."""

    code = "out_of_memory"


class ModelFileError(KernelglassError):
    """A model file that is damaged, cut short, past a limit or no model at all."""

    code = "bad_model_file"


class UnsupportedModelError(ModelFileError):
    """A sound file with a step or an option that we do not reproduce."""

    code = "unsupported_model"


class SettingsError(KernelglassError):
    """A flag, an environment variable or a model's settings file that makes no sense."""

    code = "bad_settings"
