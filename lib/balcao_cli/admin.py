"""The operator's short commands, which work on the database whether or not the mesh is running."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from balcao_cli.database import DatabaseSettings, migrate_database, owner_url
from balcao_cli.datadir import DataDir
from balcao_directory.organizations import NewOrganization, create_organization
from balcao_directory.queries import sql as directory_sql
from balcao_metrics.rebuild import rebuild
from balcao_runtime.db.migrate import create_roles
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import StartupError
from balcao_runtime.events.log import sql
from balcao_runtime.settings import load

_MAX_LISTED = 1000


async def migrate(data: DataDir) -> list[str]:
    async with owner_url(data) as url:
        return (await migrate_database(url)).applied


async def roles_only(data: DataDir) -> list[str]:
    settings = load(DatabaseSettings)
    async with owner_url(data) as url:
        return await create_roles(url, passwords=settings.role_passwords(), role_prefix=settings.role_prefix)


async def create_org(data: DataDir, name: str, admin: dict[str, Any]) -> NewOrganization:
    async with owner_url(data) as url:
        # A database of the operator's own is migrated only when they ask.
        if not load(DatabaseSettings).database_url:
            await migrate_database(url)
        async with Database.open(url, name="cli") as db:
            return await create_organization(db, name, **admin)


async def parked_events(data: DataDir) -> list[dict[str, Any]]:
    async with owner_url(data, create=False) as url, Database.open(url, name="cli") as db, db.lookup() as connection:
        return [dict(row) for row in await sql.parked_list(connection, limit=_MAX_LISTED)]


async def replay_events(data: DataDir, event_id: int | None) -> int:
    async with owner_url(data, create=False) as url, Database.open(url, name="cli") as db, db.lookup() as connection:
        return int(await sql.parked_replay(connection, event_id=event_id))


async def rebuild_metrics(data: DataDir, organization: str | None, say: Callable[[str], None]) -> None:
    async with owner_url(data, create=False) as url, Database.open(url, name="cli") as db:
        async with db.lookup() as connection:
            found = await directory_sql.organizations_named(connection, name=organization)
        if organization and not found:
            raise StartupError(f"No organization has the slug or id {organization!r}.")
        for organization_id, slug in found:
            done: Counter[str] = Counter()
            async for what, count in rebuild(db, organization_id):
                done[what] += count
            say(f"Rebuilt {slug} from {done['conversations']} conversations and {done['messages']} messages.")
