"""Steps for the tests of routing's timers."""

import itertools
from datetime import timedelta

_values = itertools.count(100)


async def age(desk, keys, seconds):
    """Move the conversations' clocks back, as if this much time had passed."""
    await desk.idle()
    query = """
        UPDATE assignment.conversations
        SET placed_at = placed_at - $2::interval, waiting_arrived_at = waiting_arrived_at - $2::interval,
            heard_at = heard_at - $2::interval
        WHERE id = ANY ($1::uuid[])
    """
    await desk.mesh.database.fetch(query, keys, timedelta(seconds=seconds))


async def look_again(desk):
    """Have routing read every clock, as it does after any change of settings."""
    await desk.admin.patch("/settings", claim_conflict_seconds=next(_values))
    await desk.idle()


async def time_passes(desk, keys, seconds):
    await age(desk, keys, seconds)
    await look_again(desk)
