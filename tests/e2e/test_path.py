"""The whole path, over HTTP, against six separate processes."""

from datetime import UTC, datetime, timedelta

import pytest

from balcao_simulator import ReceiptPlan


async def test_a_message_comes_in_and_is_routed_answered_read_and_counted(desk):
    assert len({process.pid for process in desk.mesh.processes.values()}) == 6
    ana, bruno, manager = await desk.member(name="Ana"), await desk.member(name="Bruno"), await desk.member("manager")
    await manager.patch("/settings", routing={"mode": "round_robin"})
    desk.number.receipts = ReceiptPlan(acks=(1, 2, 3), shuffle=True, repeat=2)

    # Nobody is available, so the customer waits in the queue.
    wrote_at = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=30)
    key = await desk.customer_writes("Tem girassol?", phone="553195550101", name="Iara", sent_at=wrote_at)
    (queued,) = await bruno.conversations(assigned_to="unassigned")
    assert (queued["id"], queued["status"], queued["queue_position"]) == (key, "open", 1)
    assert (queued["contact_name"], queued["last_message_preview"]) == ("Iara", "Tem girassol?")

    await ana.go_online()
    await desk.idle()
    assert [c["id"] for c in await ana.conversations(assigned_to="me")] == [key]
    assert await ana.get("/conversations/counts") == {"mine": 1, "unassigned": 0, "all": 1}
    assert await bruno.get("/conversations/counts") == {"mine": 0, "unassigned": 0, "all": 0}

    reply = await desk.reply(key, "Temos, sim!", by=ana, until="read")
    (sent,) = desk.number.sent
    assert (sent.chat, sent.text, sent.id) == ("553195550101@c.us", "Temos, sim!", reply["external_id"])
    assert (reply["sent_by_user_id"], reply["sent_via"], reply["ack"]) == (ana.id, "user", 3)
    assert [m["direction"] for m in await ana.messages(key)] == ["outbound", "inbound"]

    await desk.idle()
    (figures,) = (await ana.get("/metrics/attendants"))["attendants"]
    waited = (datetime.fromisoformat(reply["sent_at"]) - wrote_at).total_seconds()
    assert (figures["user_id"], figures["conversations_handled"]) == (ana.id, 1)
    assert figures["avg_first_response_seconds"] == pytest.approx(waited, abs=0.001)

    await ana.post(f"/conversations/{key}/transfer", to_user_id=bruno.id)
    await ana.put(f"/attendants/{ana.id}/availability", is_available=False)
    # A pass that the transfer woke may have read her as available still.
    await desk.idle()
    await bruno.post(f"/conversations/{key}/release")
    await bruno.post(f"/conversations/{key}/claim")
    assert await manager.history(key) == [
        ("routing", None, ana.id, None),
        ("transfer", ana.id, bruno.id, ana.id),
        ("release", bruno.id, None, bruno.id),
        ("claim", None, bruno.id, bruno.id),
    ]
