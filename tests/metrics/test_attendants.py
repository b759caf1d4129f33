import asyncio
from datetime import UTC, datetime, timedelta

from tests.support.steps import agents, at, do, held_by, holding_conversation
from tests.support.waiting import eventually


async def replay(desk):
    """Deliver every event that metrics has consumed once more."""
    await desk.idle()
    await desk.mesh.database.fetch(
        """WITH again AS (
               INSERT INTO core.deliveries (consumer, organization_id, event_id)
               SELECT consumer, organization_id, id FROM core.event_log JOIN core.subscriptions USING (type)
               WHERE organization_id = $1 AND consumer = 'metrics.conversations' ON CONFLICT DO NOTHING
           ) SELECT pg_notify('balcao_metrics', 'metrics.conversations')""",
        desk.id,
    )
    await desk.idle()


async def reply_at(desk, key, seconds, *, by):
    """A reply is stamped with the present, so date it back and have metrics read it again."""
    message = await desk.reply(key, by=by)
    await desk.mesh.database.fetch("UPDATE ingest.messages SET sent_at = $2 WHERE id = $1", message["id"], at(seconds))
    await replay(desk)


async def answered(desk, owner, wrote, replied, **message):
    key = await held_by(desk, owner, sent_at=at(wrote), **message)
    await reply_at(desk, key, replied, by=owner)
    return key


async def figures(desk, start=None, end=None, *, reader=None, **filters):
    """Conversations handled and the mean first response, by name."""
    await desk.idle()
    window = {name: moment.isoformat() for name, moment in (("from", start), ("to", end)) if moment}
    rows = (await (reader or desk.admin).get("/metrics/attendants", **window, **filters))["attendants"]
    return {row["name"]: (row["conversations_handled"], row["avg_first_response_seconds"]) for row in rows}


async def test_the_mean_is_over_first_replies_in_the_half_open_window(desk):
    for wrote, replied in ((0, 10), (70, 100), (120, 200)):
        key = await answered(desk, desk.admin, wrote, replied)
    await reply_at(desk, key, 500, by=desk.admin)

    for start, end, mean in (
        (10, 201, 40),
        (10, 200, 20),
        (11, 201, 55),
        (100, 101, 30),
        (100, 100, None),
        (201, 600, None),
    ):
        assert await figures(desk, at(start), at(end)) == {"admin": (0, mean)}, (start, end)


async def test_only_a_reply_after_the_first_message_counts(desk):
    await held_by(desk, desk.admin)
    await answered(desk, desk.admin, 50, 50)
    await answered(desk, desk.admin, 50, 20)
    assert await figures(desk) == {"admin": (3, None)}

    await answered(desk, desk.admin, 50, 51.5)
    assert await figures(desk) == {"admin": (4, 1.5)}


async def test_the_wait_starts_at_the_earliest_message_whenever_it_arrives(desk):
    phone = desk.new_phone()
    await answered(desk, desk.admin, 50, 60, phone=phone)

    for sent_at, mean in ((55, 10), (20, 40), (90, 40)):
        await desk.customer_writes(phone=phone, sent_at=at(sent_at))
        assert await figures(desk) == {"admin": (1, mean)}


async def test_a_message_typed_on_the_phone_is_nobodys_reply(desk):
    phone = desk.new_phone()
    key = await held_by(desk, desk.admin, phone=phone, sent_at=at(0))

    await desk.number.business_types(phone, "Já vejo", sent_at=at(5))
    await reply_at(desk, key, 30, by=desk.admin)

    assert await figures(desk) == {"admin": (1, 30)}


async def test_both_figures_follow_the_current_owner_in_any_status(desk):
    ana, bruno = await agents(desk, "Ana", "Bruno")
    key = await answered(desk, ana, 0, 30)
    nothing = dict.fromkeys(("admin", "Ana", "Bruno"), (0, None))
    assert await figures(desk) == nothing | {"Ana": (1, 30)}

    await do(ana, "transfer", key, to_user_id=bruno.id)
    assert await figures(desk) == nothing | {"Bruno": (1, 30)}
    await do(bruno, "release", key)
    assert await figures(desk) == nothing
    await do(ana, "claim", key)
    await do(ana, "close", key)
    assert await figures(desk) == nothing | {"Ana": (1, 30)}


async def test_handled_is_windowed_on_the_time_of_assignment(desk):
    key = await held_by(desk, desk.admin, sent_at=at(0))
    assigned = datetime.fromisoformat((await desk.conversation(key))["assigned_at"])
    tick = timedelta(microseconds=1)

    assert await figures(desk, assigned, assigned + tick) == {"admin": (1, None)}
    assert await figures(desk, at(0), assigned) == await figures(desk, assigned + tick) == {"admin": (0, None)}


async def test_a_message_that_moved_counts_where_it_went(desk):
    phone = desk.new_phone()
    closed = await answered(desk, desk.admin, 50, 60, phone=phone)

    async with holding_conversation(desk, closed) as stuck:
        closing = asyncio.create_task(do(desk.admin, "close", closed))
        await stuck(1)
        await desk.number.customer_writes(phone, "Atrasada", sent_at=at(0))

        async def counted_in_the_old_one():
            return (await desk.admin.get("/metrics/attendants"))["attendants"][0]["avg_first_response_seconds"] == 60

        await eventually(counted_in_the_old_one)
    await closing
    assert await figures(desk) == {"admin": (1, 10)}

    (new,) = await desk.admin.conversations()
    await reply_at(desk, new["id"], 100, by=desk.admin)
    assert await figures(desk) == {"admin": (2, 55)}


async def test_an_agent_gets_their_own_row_a_manager_everyones_and_a_viewer_none(desk, other_desk):
    ana, bruno = await agents(desk, "Ana", "Bruno")
    manager, viewer = await desk.member("manager", "Maria"), await desk.member("viewer")
    await answered(desk, ana, 0, 10)
    await answered(desk, bruno, 0, 20)

    for mode in ("all", "own_and_unassigned", "own"):
        await manager.patch("/settings", visibility_mode=mode)
        for filters in ({}, {"owner_user_id": bruno.id}):
            assert await figures(desk, reader=ana, **filters) == {"Ana": (1, 10)}
    assert list(await figures(desk, reader=manager)) == ["admin", "Ana", "Bruno", "Maria"]
    for name in ("owner_user_id", "assigned_to_user_id"):
        assert await figures(desk, reader=manager, **{name: bruno.id}) == {"Bruno": (1, 20)}
    assert await figures(other_desk, owner_user_id=bruno.id) == {}
    assert (await viewer.request("GET", "/metrics/attendants")).error == (403, "forbidden")


async def test_the_window_is_the_last_thirty_days_unless_given(desk):
    before = datetime.now(UTC)

    answer = await desk.admin.get("/metrics/attendants")

    start, end = (datetime.fromisoformat(answer[name]) for name in ("from", "to"))
    assert before <= end == start + timedelta(days=30)


async def test_a_reversed_or_malformed_window_is_refused_by_name(desk):
    for params, field in (
        ({"from": "2026-02-02T00:00:00Z", "to": "2026-02-01T00:00:00Z"}, "from"),
        ({"from": "yesterday"}, "from"),
        ({"to": "2026-02-30T00:00:00Z"}, "to"),
        ({"to": "0001-01-02T00:00:00Z"}, "to"),
        ({"owner_user_id": "Ana"}, "owner_user_id"),
    ):
        assert (await desk.admin.request("GET", "/metrics/attendants", params=params)).field == field
