"""Moving a turn's clocks, and waiting for what becomes of it."""

from tests.support.waiting import eventually


async def pass_time(desk, seconds):
    """As far as the desk's open turns can tell."""
    clocks = ("due_at", "review_at", "leased_at", "lease_expires_at")
    moves = ", ".join(f"{clock} = {clock} - make_interval(secs => $2)" for clock in clocks)
    query = f"UPDATE assignment.turns SET {moves} WHERE organization_id = $1 AND is_open"
    await desk.mesh.database.fetch(query, desk.id, seconds)
    await desk.mesh.database.fetch("SELECT pg_notify('balcao_assignment', 'turn_reviews')")
    await settled(desk)


async def settled(desk):
    """Wait until no event is pending, no turn is due for review and no bubble is on its way."""
    query = """
        SELECT NOT EXISTS (
            SELECT FROM core.deliveries WHERE organization_id = $1
            UNION ALL SELECT FROM assignment.turns WHERE organization_id = $1 AND is_open AND review_at <= now()
            UNION ALL SELECT FROM ingest.messages WHERE organization_id = $1 AND status = 'sending'
        )
    """
    await eventually(lambda: desk.mesh.database.value(query, desk.id))


async def current(desk, turn):
    turns = await desk.admin.all(f"/conversations/{turn['conversation_id']}/turns", "turns")
    return next(one for one in turns if one["id"] == turn["id"])


async def states(desk, *turns):
    return [(await current(desk, turn))["state"] for turn in turns]


async def answered(desk, agent, **message):
    """A new conversation in which the AI has replied and has nothing left to do."""
    key = await desk.customer_writes(**message)
    turn = await agent.next_turn()
    await turn.do("messages", body="Bom dia")
    assert (await turn.call("complete")).status == 200
    await settled(desk)
    return key


async def edit_contact(desk, key, **fields):
    await desk.admin.patch(f"/contacts/{(await desk.conversation(key))['contact_id']}", **fields)
