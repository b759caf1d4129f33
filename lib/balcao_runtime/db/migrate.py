"""Migrations, and the runtime roles that they grant to.

Each package keeps its own in a `migrations` folder. The number that starts a file's name orders them
across packages. In them, `role_ingest` stands for this deployment's role of that service, and
`role_service` for the group of all five.
"""

import contextlib
import hashlib
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import asyncpg

from balcao_runtime.contracts import SERVICES
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import load_queries
from balcao_runtime.errors import StartupError

_OLDEST_POSTGRES = 15
_GROUP = "service"
_ROLE_PLACEHOLDER = re.compile(rf"\brole_({'|'.join([*SERVICES, _GROUP])})\b")
_PREFIX = re.compile(r"(?!pg(_|$))[a-z_][a-z0-9_]{0,49}")

sql = load_queries(__file__)


@dataclass(frozen=True, order=True)
class Migration:
    name: str
    text: str

    @property
    def checksum(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()


@dataclass(frozen=True)
class Migrated:
    applied: list[str]
    # Each service's role.
    roles: dict[str, str]


def packaged_migrations() -> list[Migration]:
    packages = ["balcao_runtime", *(f"balcao_{service}" for service in SERVICES)]
    folders = [Path(str(resources.files(package))) for package in packages]
    return sorted(
        Migration(path.stem, path.read_text("utf-8")) for folder in folders for path in folder.rglob("migrations/*.sql")
    )


async def migrate(
    url: str,
    *,
    passwords: Mapping[str, str],
    role_prefix: str | None = None,
    migrations: Sequence[Migration] | None = None,
) -> Migrated:
    """Create the roles, set the given passwords and apply what is new, all in one transaction.

    The user needs CREATEROLE and CREATE on the database, and nothing more.
    """
    async with _migrating(url) as tx:
        await sql.migration_prepare(tx)
        prefix = await _settle_prefix(tx, role_prefix)
        roles = await _ensure_roles(tx, prefix, passwords)
        return Migrated(await _apply(tx, migrations or packaged_migrations(), prefix), roles)


async def create_roles(url: str, *, passwords: Mapping[str, str], role_prefix: str | None = None) -> list[str]:
    """Create the roles and set the given passwords, but leave an empty database empty, for a restore."""
    async with _migrating(url) as tx:
        if await sql.has_deployment(tx):
            prefix = await _settle_prefix(tx, role_prefix)
        else:
            prefix = role_prefix or await _default_prefix(tx)
            await _check_prefix(tx, prefix, is_new=True)
        return list((await _ensure_roles(tx, prefix, passwords)).values())


@contextlib.asynccontextmanager
async def _migrating(url: str) -> AsyncIterator[Transaction]:
    connection = await asyncpg.connect(url)
    try:
        if connection.get_server_version().major < _OLDEST_POSTGRES:
            raise StartupError(f"Postgres {_OLDEST_POSTGRES} or newer is needed.")
        # Whatever the server's default: after waiting for the lock we must see what its holder did.
        async with connection.transaction(isolation="read_committed"):
            await sql.migration_lock(connection)
            yield connection
    finally:
        await connection.close()


async def _default_prefix(tx: Transaction) -> str:
    # Roles are cluster-wide and database names are unique in a cluster, so the name makes a good default.
    database = await tx.fetchval("SELECT current_database()::text")
    return re.sub(r"[^a-z0-9]", "_", database.lower())


async def _settle_prefix(tx: Transaction, wanted: str | None) -> str:
    prefix: str = await sql.deployment_prefix(tx, proposed=wanted or await _default_prefix(tx))
    if wanted and wanted != prefix:
        raise StartupError(f"BALCAO_ROLE_PREFIX is {wanted!r}, but this database's roles start with {prefix!r}.")
    await _check_prefix(tx, prefix, is_new=not await sql.migration_list(tx))
    return prefix


async def _check_prefix(tx: Transaction, prefix: str, *, is_new: bool) -> None:
    if not _PREFIX.fullmatch(prefix):
        raise StartupError(
            "Set BALCAO_ROLE_PREFIX to at most 50 lower-case letters, digits and underscores, "
            "starting with neither a digit nor pg_."
        )
    if is_new and (other := await sql.role_database(tx, role=f"{prefix}_{_GROUP}")):
        raise StartupError(
            f"The roles {prefix}_* serve the database {other}. Set BALCAO_ROLE_PREFIX to another word. "
            "A dump keeps its prefix, so to restore one, drop that database or use another cluster."
        )


async def _ensure_roles(tx: Transaction, prefix: str, passwords: Mapping[str, str]) -> dict[str, str]:
    existing = {row["name"] for row in await sql.role_names(tx)}
    group = f"{prefix}_{_GROUP}"
    if group not in existing:
        await tx.execute(f"CREATE ROLE {group} NOLOGIN")
    roles = {service: f"{prefix}_{service}" for service in SERVICES}
    for service, role in roles.items():
        if role not in existing:
            await tx.execute(f"CREATE ROLE {role} LOGIN IN ROLE {group}")
        if service in passwords:
            # ALTER ROLE takes no parameters, so the server does the quoting.
            await tx.execute(await sql.role_password_statement(tx, role=role, password=passwords[service]))
    return roles


async def _apply(tx: Transaction, migrations: Sequence[Migration], prefix: str) -> list[str]:
    done = {row["name"]: row["checksum"] for row in await sql.migration_list(tx)}
    if unknown := sorted(done.keys() - {migration.name for migration in migrations}):
        raise StartupError(f"The database has migration {unknown[0]}, so it belongs to a newer Balcão than this one.")
    applied = []
    for migration in migrations:
        if migration.name not in done:
            await tx.execute(_ROLE_PLACEHOLDER.sub(rf"{prefix}_\1", migration.text))
            await sql.migration_record(tx, name=migration.name, checksum=migration.checksum)
            applied.append(migration.name)
        elif done[migration.name] != migration.checksum:
            raise StartupError(f"Migration {migration.name} differs from the one that this database was made with.")
    return applied
