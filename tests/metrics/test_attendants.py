import asyncio
from datetime import datetime, timedelta

from tests.metrics.steps import answered, reply_at
from tests.support.steps import agents, at, do, held_by, holding_conversation
from tests.support.waiting import eventually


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


async def test_writing_first_is_no_wait_in_the_queue(desk):
    await desk.admin.post("/conversations", channel_id=desk.channel["id"], phone=desk.new_phone())
    await do(desk.admin, "claim", await desk.customer_writes())
    await desk.idle()

    assert (await desk.admin.get("/metrics/service"))["total"]["taken_from_queue"] == 1
