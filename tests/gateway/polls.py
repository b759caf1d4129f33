"""Long polls, caught in Postgres, which shows for certain that they have arrived or gone."""

import contextlib

from tests.support.postgres import connect
from tests.support.steps import holding
from tests.support.waiting import eventually

STUCK = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND query LIKE '%lease_turns%'"


@contextlib.asynccontextmanager
async def polls_caught(desk, postgres):
    """Holds every attempt to lease for the block, and yields a function that waits until there are that many."""

    async def polls(count):
        async def reached():
            return await watcher.fetchval(STUCK) == count

        # One that is never cancelled would go by its lock timeout, after 7.2 s.
        await eventually(reached, seconds=20 if count else 5)

    async with connect(postgres.superuser_url) as watcher, holding(desk, "LOCK directory.ai_settings"):
        yield polls
