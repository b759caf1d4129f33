"""Whether a service's database lets it serve."""

import logging

import asyncpg

from balcao_runtime.db.migrate import packaged_migrations, sql
from balcao_runtime.db.pool import Database
from balcao_runtime.lifecycle import Lifecycle
from balcao_runtime.loops import repeat

log = logging.getLogger(__name__)


async def watch_database(db: Database, lifecycle: Lifecycle) -> None:
    """It must answer, and have the newest migration that this code knows. Later ones do no harm."""
    newest = packaged_migrations()[-1].name

    async def check() -> None:
        # Busy is not broken. Leaving a loaded replica out would pass its load to the others, one after another.
        if db.is_exhausted and lifecycle.is_ready:
            return
        can_serve = False
        try:
            if not (can_serve := await _has_migration(db, newest)):
                log.warning("not_migrated", extra={"fix": "run `balcao migrate`"})
        finally:
            lifecycle.report(can_serve=can_serve)

    await repeat("health", check, every=1)


async def _has_migration(db: Database, name: str) -> bool:
    try:
        async with db.lookup() as connection:
            return bool(await sql.migration_is_applied(connection, name=name))
    except (asyncpg.UndefinedTableError, asyncpg.InvalidSchemaNameError):
        return False
