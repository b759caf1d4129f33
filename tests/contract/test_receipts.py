"""Receipts and echoes, whenever they come."""

import itertools

from balcao_simulator import Fault, ReceiptPlan
from tests.contract.chats import ENGINES, on, pick
from tests.support.waiting import eventually


async def answered(chat, body):
    """Send a text, and wait until its response, its echo and its receipts have all been handled."""
    (message,) = await chat.submit(body=body)

    async def has_its_id():
        return (await chat.current(message))["external_id"]

    await eventually(has_its_id)
    await chat.number.settled()
    return await chat.current(message)


@on(ENGINES, having="echoes_sends")
async def test_the_echo_of_our_send_is_never_a_second_message_even_before_the_response(chat):
    await chat.open(lid="100000000000102")
    chat.number.echoes = True
    # A provider can forget that a send came through its API.
    for early, forgets in itertools.product((False, True), repeat=2):
        chat.number.receipts, chat.number.echo_says_app = ReceiptPlan(before_response=early), forgets
        await answered(chat, "Temos")
    # Only the id tells this one from the echoes.
    await chat.number.business_types(chat.phone, "Temos")

    thread = [pick(message, "sent_via", "status") for message in await chat.thread()]
    assert thread == [("phone", "sent"), *[("user", "sent")] * 4, (None, "received")]
    assert len(await chat.admin.all("/webhooks", "webhooks")) == 6
    assert chat.copies() == ["Temos"] * 4


@on(ENGINES)
async def test_receipts_in_reverse_order_end_as_read_even_before_the_response_and_a_replay_changes_nothing(chat):
    await chat.open()
    for early in (False, True):
        chat.number.receipts = ReceiptPlan(acks=(3, 2, 1, 0, -1), before_response=early)
        read = await answered(chat, "Temos")
        assert pick(read, "status", "ack", "error_code", "delivered_at") == ("read", 3, None, read["read_at"])
        assert read["read_at"]
    before = await chat.thread()
    assert {delivery.status for delivery in await chat.number.replay_receipts()} == {200}
    assert await chat.thread() == before
    assert await chat.desk.events("message.failed") == []


@on()
async def test_an_error_receipt_fails_a_sent_message_quietly_and_later_receipts_recover_it(chat):
    await chat.open()
    reply = await chat.send("Temos")
    seen = []
    for ack in (-1, 1, 2, -1, 3):
        await chat.number.send_receipt(reply["external_id"], ack)
        seen.append(pick(await chat.current(reply), "status", "error_code"))
    assert seen == [*[("failed", "ack_error")] * 2, *[("delivered", None)] * 2, ("read", None)]
    assert (await chat.notices(), chat.copies()) == ([], ["Temos"])


@on(having="has_window")
async def test_an_error_receipt_keeps_the_reason_that_the_provider_gives(chat):
    await chat.open()
    reply = await chat.send("Temos")
    failed = await chat.taken(chat.number.send_receipt(reply["external_id"], -1, reason=Fault.NOT_ON_WHATSAPP))
    assert pick(failed, "status", "error_code") == ("failed", "not_on_whatsapp")
