"""What each model hid when a server last had it."""

from alembic import op
from sqlalchemy import Column, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.create_table(
        "kernelglass_hiding",
        Column("model", Text().with_variant(Text(collation="C"), "postgresql"), primary_key=True),
        Column("hidden", Text, nullable=False),
    )
