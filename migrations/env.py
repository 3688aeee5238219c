"""Alembic's entry point. `indexer.database` passes in a connection inside its transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
