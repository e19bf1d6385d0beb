"""Each recorded model, once. Its bytes are kept in chunks, since both databases limit one value to about 1 GB."""

import hashlib
import io
import json
from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from kernelglass.errors import ErasedError, RecordsUnavailableError
from kernelglass.records.entries import Label
from kernelglass.records.tables import model_chunks, models, records

_CHUNK_BYTES = 2**20
ERASED = "erased"  # in place of a checksum. The row stays for its records, and so that nobody keeps the model again.
_HOLD = (
    select(models.c.digest)
    .where(models.c.digest.in_(bindparam("digests")))
    .order_by(models.c.digest)
    .with_for_update(read=True, key_share=True)
)


def hold(connection: Connection, digests: set[str]) -> set[str]:
    """Those that are kept. `drop_unused` must wait for the end of this transaction to drop them."""
    return set(connection.scalars(_HOLD, {"digests": list(digests)}).all())


def keep(connection: Connection, digest: str, native: bytes) -> None:
    connection.execute(insert(models), {"digest": digest, "sha256": hashlib.sha256(native).hexdigest()})
    for position, start in enumerate(range(0, len(native), _CHUNK_BYTES)):
        chunk = {"digest": digest, "position": position, "content": native[start : start + _CHUNK_BYTES]}
        connection.execute(insert(model_chunks), chunk)


def fetch(connection: Connection, digest: str) -> bytes | None:
    # One statement sees one moment, so a model that is being dropped is either whole or gone.
    chunks = select(models.c.sha256, model_chunks.c.content).outerjoin(model_chunks).where(models.c.digest == digest)
    native = io.BytesIO()
    checksum = None
    for row in connection.execute(chunks.order_by(model_chunks.c.position).execution_options(yield_per=8)):
        checksum = row.sha256
        native.write(row.content or b"")
    if checksum is None:
        return None
    refuse_erased(checksum)
    if hashlib.sha256(native.getbuffer()).hexdigest() != checksum:
        raise RecordsUnavailableError(f"The database's copy of the model {digest} is damaged. Restore a backup.")
    return native.getvalue()


def refuse_erased(checksum: str | None) -> None:
    if checksum == ERASED:
        raise ErasedError(
            'The version that made these records was erased. They keep their answers; to ask again, name a "version".'
        )


def erase(connection: Connection, digest: str, classes: Sequence[Label]) -> None:
    """One chunk stays, with the classes that its records' probabilities go by."""
    connection.execute(delete(model_chunks).where(model_chunks.c.digest == digest))
    if not connection.execute(update(models).where(models.c.digest == digest).values(sha256=ERASED)).rowcount:
        connection.execute(insert(models), {"digest": digest, "sha256": ERASED})
    connection.execute(insert(model_chunks), {"digest": digest, "position": 0, "content": json.dumps(classes).encode()})


def classes_of_erased(connection: Connection, digest: str) -> list[Label]:
    left = select(model_chunks.c.content).join(models).where(models.c.digest == digest, models.c.sha256 == ERASED)
    return json.loads(connection.scalar(left) or b"[]")


def drop_unused(connection: Connection, digests: set[str]) -> None:
    for digest in sorted(digests):
        # Writers that hold the model end first, and the next statement then sees their records.
        connection.execute(select(models.c.digest).where(models.c.digest == digest).with_for_update())
        is_used = exists().where(records.c.digest == digest)
        connection.execute(delete(models).where(models.c.digest == digest, ~is_used))
