import asyncio
import contextlib
from dataclasses import replace

import asyncpg
import pytest

from balcao_runtime.callers import Caller
from balcao_runtime.db.failures import is_transient
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import StartupError
from tests.support.mesh import RunningMesh
from tests.support.postgres import connect
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
async def database(postgres):
    return await postgres.migrated_database()


@contextlib.asynccontextmanager
async def impatient(url, seconds):
    """A connection of a pool with this timeout. Connecting falls under it too, and may need another try."""
    async with Database.open(url, name="test", timeout_seconds=seconds) as db, contextlib.AsyncExitStack() as stack:

        async def connected():
            with contextlib.suppress(TimeoutError, asyncpg.QueryCanceledError):
                return await stack.enter_async_context(db.lookup())

        yield await eventually(connected)


async def test_a_service_will_not_work_as_a_user_whom_row_security_does_not_bind(database, postgres):
    for url in (database.owner_url, postgres.superuser_url):
        async with Database.open(url, name="ingest", confined=True) as db:
            with pytest.raises(StartupError, match="BALCAO_DATABASE_URL"):
                async with db.lookup():
                    pass
    async with Database.open(database.urls["ingest"], name="ingest", confined=True) as db, db.lookup() as connection:
        assert await connection.fetchval("SELECT row_security_active('ingest.messages')")


async def test_a_process_that_was_given_the_owners_url_says_what_to_change(database, tmp_path):
    async def complaints():
        return mesh.take_errors()

    with (tmp_path / "log").open("ab") as log:
        mesh = RunningMesh(replace(database, urls={"metrics": database.owner_url}), log, {})
        await mesh.start("metrics")
        try:
            assert "BALCAO_DATABASE_URL" in (await eventually(complaints))[0]["error"]
        finally:
            await mesh.stop()


async def test_a_snapshot_cannot_write(database):
    async with Database.open(database.urls["routing"], name="test") as db:
        with pytest.raises(asyncpg.ReadOnlySQLTransactionError):
            async with db.snapshot(Caller.system()) as tx:
                await tx.execute("DELETE FROM routing.alarms")


async def test_a_statement_that_runs_too_long_is_cancelled(database):
    async with impatient(database.urls["routing"], 1) as connection:
        with pytest.raises(asyncpg.QueryCanceledError):
            await connection.execute("SELECT pg_sleep(30)")


async def test_using_a_connection_that_was_lost_is_transient_and_the_pool_replaces_it(database):
    async def work(db):
        async with db.transaction(Caller.system()) as tx:
            pid, closed = tx.get_server_pid(), asyncio.Event()
            tx.add_termination_listener(lambda _: closed.set())
            async with database.transaction("routing") as other:
                await other.execute("SELECT pg_terminate_backend($1)", pid)
            await asyncio.wait_for(closed.wait(), 20)
            await tx.execute("SELECT 1")

    async with Database.open(database.urls["routing"], name="test", size=1) as db:
        with pytest.raises(asyncpg.InterfaceError) as lost:
            await work(db)
        assert is_transient(lost.value)
        async with db.lookup() as connection:
            assert await connection.fetchval("SELECT 1") == 1


async def test_waiting_too_long_for_a_lock_is_transient_and_a_slow_statement_is_not(database):
    async with impatient(database.urls["ingest"], 2) as connection, database.transaction("ingest") as holder:
        with pytest.raises(asyncpg.PostgresError) as slow:
            await connection.execute("SELECT pg_sleep(30)")
        assert not is_transient(slow.value)

        # The lock's clock starts later than the statement's, and a stall between them would use up its lead.
        is_sooner = "SELECT current_setting('lock_timeout')::interval < current_setting('statement_timeout')::interval"
        assert await connection.fetchval(is_sooner)
        await connection.execute("SET statement_timeout = 0")
        await holder.execute("SELECT pg_advisory_xact_lock(1)")
        with pytest.raises(asyncpg.PostgresError) as blocked:
            await connection.execute("SELECT pg_advisory_xact_lock(1)")
        assert is_transient(blocked.value)


@pytest.mark.parametrize("key", ["", "abcd", "not an id", "0" * 34])
async def test_an_id_that_is_not_one_is_the_inputs_fault_and_no_outage(postgres, key):
    async with connect(postgres.superuser_url) as connection:
        with pytest.raises(asyncpg.DataError) as caught:
            await connection.fetchval("SELECT $1::uuid[]", [key])
    assert not is_transient(caught.value)
