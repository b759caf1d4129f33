"""What the feed says, and where a stream begins."""

import pytest

from balcao_assignment.feed.recording import prune_feed
from balcao_runtime.callers import Caller
from balcao_runtime.ids import is_id
from tests.feed.streams import head, mark, over_grpc, over_sse, types
from tests.support.steps import do, holding

NAMED = {
    *("message.received", "message.sent", "message.failed", "lead.assigned", "ai.handoff_triggered"),
    *("conversation.claimed", "conversation.transferred", "conversation.released"),
}


async def test_a_days_events_come_by_name_and_without_text_and_alike_over_both_transports(desk):
    ana, admin = await desk.member(), desk.admin
    await desk.idle()
    async with over_sse(desk, admin) as sse, over_grpc(desk, admin) as rpc:
        assert types([await sse.next(), await rpc.next()]) == ["stream.ready"] * 2
        key = await desk.customer_writes("Tem girassol?", name="Iara")
        await do(admin, "handoff", key, reason="Quer uma pessoa")
        await do(admin, "claim", key)
        message = await desk.reply(key, "Temos")
        await desk.number.send_receipt(message["external_id"], -1)
        await do(admin, "transfer", key, to_user_id=ana.id)
        await do(ana, "release", key)
        pipeline = await admin.post("/pipelines", name="Vendas", stages=[{"name": "Novo"}])
        await admin.post("/leads", title="Bolo", pipeline_id=pipeline["id"], owner_user_id=ana.id)
        end = await mark(desk)
        events, same = await sse.until(**end), await rpc.until(**end)

    assert set(types(events)) >= NAMED
    assert [e | {"created_at": 0} for e in events] == [e | {"created_at": 0} for e in same]
    assert types(events, from_user_id=admin.id, to_user_id=ana.id, conversation_id=key) == ["conversation.transferred"]
    plain = ("id", "type", "created_at")
    assert {value for e in events for name, value in e.items() if name not in plain and not is_id(value)} == {
        "ack_error"
    }


async def test_a_message_can_be_read_when_its_event_comes_even_if_it_raced_a_close(desk):
    phone, lock = desk.new_phone(), "SELECT pg_advisory_xact_lock(core.lock_key($1, $2))"

    async def announced(stream):
        event = (await stream.until(type="message.received"))[-1]
        (latest, *_) = await desk.admin.messages(event["conversation_id"])
        assert latest["id"] == event["message_id"]
        return event["conversation_id"]

    async with over_sse(desk, desk.admin) as stream:
        await desk.number.customer_writes(phone, "Olá")
        closed = await announced(stream)
        await stream.until(type="conversation.opened")
        mover = await desk.mesh.database.value(
            "SELECT consumer FROM core.subscriptions WHERE type = 'conversation.superseded' AND consumer ^@ 'ingest.'"
        )
        async with holding(desk, lock, mover, desk.id):
            async with holding(desk, lock, "assignment.conversations", desk.id):
                await desk.number.customer_writes(phone, "Mais uma coisa")
                await do(desk.admin, "close", closed)
            before_the_move = await stream.until(type="conversation.opened")
            assert "message.received" not in types(before_the_move)
        assert await announced(stream) == before_the_move[-1]["conversation_id"] != closed
        assert "message.received" not in types(await stream.until(**await mark(desk)))


@pytest.mark.parametrize("connect", [over_sse, over_grpc])
async def test_an_id_that_cannot_be_resumed_from_gets_a_reset_and_the_stream_goes_on(desk, connect):
    await desk.customer_writes()
    last_pruned = await head(desk)
    async with desk.mesh.database.transaction("assignment", Caller.system([desk.id])) as tx:
        assert await prune_feed(3600, tx, 1000) == 0
        assert await prune_feed(0, tx, 1000) == int(last_pruned)
    async with connect(desk, desk.admin, "1") as stream:
        assert await stream.next() == {"id": last_pruned, "type": "stream.reset", "reason": "too_old"}
        await stream.until(**await mark(desk))

    now = await head(desk)
    for wrong in (str(int(last_pruned) - 1), str(int(now) + 1), "-1", "1.5", "abc", "9" * 40):
        async with connect(desk, desk.admin, wrong) as stream:
            assert await stream.next() == {"id": now, "type": "stream.reset", "reason": "too_old"}, wrong
    async with connect(desk, desk.admin, last_pruned) as stream:
        assert types(await stream.until(id=now)) == ["stream.ready", "contact.changed"]
