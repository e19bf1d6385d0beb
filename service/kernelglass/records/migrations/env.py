"""Alembic runs this file, within the transaction and the lock of `upgrade`."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
