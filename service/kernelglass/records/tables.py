"""The tables as they are after the last migration. `rows.py` says how values are written in them."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

# PostgreSQL's own order follows the locale, which is slow, and changes with the operating system.
_Key = Text().with_variant(Text(collation="C"), "postgresql")

models = Table(
    "kernelglass_models",
    metadata,
    Column("digest", _Key, primary_key=True),
    Column("sha256", Text, nullable=False),
)

model_chunks = Table(
    "kernelglass_model_chunks",
    metadata,
    Column("digest", _Key, ForeignKey(models.c.digest, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

hiding = Table(
    "kernelglass_hiding",
    metadata,
    Column("model", _Key, primary_key=True),
    Column("hidden", Text, nullable=False),
)

records = Table(
    "kernelglass_records",
    metadata,
    Column("record", _Key, primary_key=True),
    Column("model", _Key, nullable=False),
    Column("time", BigInteger, nullable=False),
    Column("version", BigInteger, nullable=False),
    Column("digest", _Key, ForeignKey(models.c.digest), nullable=False),
    Column("repeat_key", _Key),
    Column("position", Integer, nullable=False),
    Column("id_key", _Key),
    Column("prediction_key", _Key),
    Column("outcome_key", _Key),
    Column("outcome_time", BigInteger),
    Column("id", Text),
    Column("key", Text),
    Column("request_id", Text),
    Column("prediction", Text),
    Column("outcome", Text),
    Column("probabilities", Text),
    Column("scores", Text),
    Column("replay", Text),
    Column("instance", Text),
    Index("kernelglass_by_time", "model", "time", "record"),
    Index("kernelglass_by_id", "model", "id_key", "time", "record"),
    Index("kernelglass_by_repeat", "repeat_key", "position", unique=True),
    Index("kernelglass_by_digest", "digest"),
)
