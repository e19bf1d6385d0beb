"""Records, and the models that made them."""

from alembic import op
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    key = Text().with_variant(Text(collation="C"), "postgresql")
    op.create_table(
        "kernelglass_models",
        Column("digest", key, primary_key=True),
        Column("sha256", Text, nullable=False),
    )
    op.create_table(
        "kernelglass_model_chunks",
        Column("digest", key, ForeignKey("kernelglass_models.digest", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    op.create_table(
        "kernelglass_records",
        Column("record", key, primary_key=True),
        Column("model", key, nullable=False),
        Column("time", BigInteger, nullable=False),
        Column("version", BigInteger, nullable=False),
        Column("digest", key, ForeignKey("kernelglass_models.digest"), nullable=False),
        Column("repeat_key", key),
        Column("position", Integer, nullable=False),
        Column("id_key", key),
        Column("prediction_key", key),
        Column("outcome_key", key),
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
    )
    op.create_index("kernelglass_by_time", "kernelglass_records", ["model", "time", "record"])
    op.create_index("kernelglass_by_id", "kernelglass_records", ["model", "id_key", "time", "record"])
    op.create_index("kernelglass_by_repeat", "kernelglass_records", ["repeat_key", "position"], unique=True)
    op.create_index("kernelglass_by_digest", "kernelglass_records", ["digest"])
