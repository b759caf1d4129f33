"""Promise 7, for stored bubbles: only the one that the provider already has can arrive."""

import pytest

from tests.support.ai import Agent, turns_of
from tests.support.steps import assignment_stopped, do, holding_ingest, sender_paused
from tests.support.takeover import (
    FIVE,
    REVOKED,
    SENT,
    STOPPED,
    claim,
    contact_of,
    new_turn,
    outcomes,
    received,
    route_to_admin,
    say,
    stuck_reply,
)
from tests.support.waiting import eventually

ONLY_THE_FIRST = [SENT, *[STOPPED] * 4]


async def claim_and_return(desk, turn):
    await claim(desk, turn)
    await do(desk.admin, "reactivate-bot", turn.key)


async def force_human(desk, turn):
    await desk.admin.patch(f"/contacts/{await contact_of(desk, turn)}", force_human=True)


async def block(desk, turn):
    await desk.admin.patch(f"/contacts/{await contact_of(desk, turn)}", is_blocked=True)


async def turn_off(desk, turn):
    await desk.admin.patch("/settings", ai={"enabled": False})


async def hand_off(desk, turn):
    await do(desk.admin, "handoff", turn.key, reason="Cliente antigo")


async def ask_for_a_person(desk, turn):
    await desk.customer_writes("Quero falar com um atendente", phone=desk.number.sent[0].phone)


async def release(desk, turn):
    await do(desk.admin, "release", turn.key)


async def resolve(desk, turn):
    await do(desk.admin, "resolve", turn.key)


@pytest.mark.parametrize(
    ("stop", "completed"),
    [
        (claim, False),
        (claim, True),
        (claim_and_return, True),
        (force_human, False),
        (block, True),
        (turn_off, True),
        (hand_off, False),
        (ask_for_a_person, True),
        (release, False),
        (resolve, True),
    ],
)
async def test_every_bubble_not_yet_handed_over_is_stopped(desk, stop, completed):
    turn = await new_turn(desk, await Agent.hire(desk))
    bubbles = await stuck_reply(desk, turn)
    if completed:
        assert (await turn.call("complete")).status == 200

    await stop(desk, turn)
    desk.number.release()

    assert await outcomes(desk, bubbles) == ONLY_THE_FIRST
    assert received(desk) == FIVE[:1]
    failures = [(event.message_id, event.error_code) for event in await desk.events("message.failed")]
    assert sorted(failures) == sorted((bubble["id"], "turn_revoked") for bubble in bubbles[1:])
    assert (await turn.act("messages", body="Seis")).error == REVOKED


async def test_the_routed_owners_reply_stops_them_and_leaves_in_their_place(desk):
    turn = await new_turn(desk, await Agent.hire(desk))
    await route_to_admin(desk, turn)
    bubbles = await stuck_reply(desk, turn)

    reply = (await do(desk.admin, "messages", turn.key, body="Sou a Ana"))["messages"]
    desk.number.release()

    assert await outcomes(desk, bubbles + reply) == [*ONLY_THE_FIRST, SENT]
    assert received(desk) == ["Um", "Sou a Ana"]
    await desk.idle()
    assert await turns_of(desk, turn.key) == [("inbound_turn", "revoked")]


async def test_the_owners_reply_stops_them_even_while_assignment_is_down(desk):
    turn = await new_turn(desk, await Agent.hire(desk))
    await route_to_admin(desk, turn)
    bubbles = await stuck_reply(desk, turn)
    await desk.idle()

    async with assignment_stopped(desk):
        reply = (await do(desk.admin, "messages", turn.key, body="Sou a Ana"))["messages"]
        assert (await turn.act("messages", body="Seis")).error == REVOKED
        desk.number.release()
        assert await outcomes(desk, bubbles + reply) == [*ONLY_THE_FIRST, SENT]

    assert received(desk) == ["Um", "Sou a Ana"]
    await desk.idle()
    assert await turns_of(desk, turn.key) == [("inbound_turn", "revoked")]


async def test_another_conversations_turn_and_bubbles_are_untouched(desk):
    agent, phone = await Agent.hire(desk), desk.new_phone()
    taken, other = await new_turn(desk, agent), await new_turn(desk, agent, phone=phone)
    stopped, spared = await stuck_reply(desk, taken), await stuck_reply(desk, other)

    await claim(desk, taken)
    desk.number.release()

    assert await outcomes(desk, stopped + spared) == ONLY_THE_FIRST + [SENT] * 5
    assert received(desk, phone) == FIVE
    assert (await other.call("check")).status == 200


async def test_a_bubble_put_back_for_a_retry_is_checked_again(desk):
    turn = await new_turn(desk, await Agent.hire(desk))
    desk.number.connected = False
    bubbles = await say(turn, FIVE[:2])
    await desk.number.wait_for_calls(1)

    await claim(desk, turn)

    assert await outcomes(desk, bubbles) == [STOPPED] * 2


@pytest.mark.parametrize("returns_first", [False, True])
async def test_a_customer_whose_only_answer_was_stopped_gets_a_fresh_turn_on_the_return(desk, returns_first):
    agent = await Agent.hire(desk)
    turn = await new_turn(desk, agent)
    async with sender_paused(desk):
        bubbles = await say(turn, FIVE[:2])
        await turn.call("complete")
        await desk.idle()
        async with holding_ingest(desk):
            await (claim_and_return if returns_first else claim)(desk, turn)
        assert await outcomes(desk, bubbles) == [STOPPED] * 2
    await desk.idle()
    await do(desk.admin, "reactivate-bot", turn.key)

    await agent.next_turn()
    assert await turns_of(desk, turn.key) == [("inbound_turn", "completed"), ("inbound_turn", "running")]
    assert received(desk) == []


async def test_a_customer_whose_only_answer_was_stopped_by_a_bar_goes_to_the_queue(desk):
    turn = await new_turn(desk, await Agent.hire(desk))
    async with sender_paused(desk):
        await say(turn, FIVE[:1])
        await turn.call("complete")
        await force_human(desk, turn)

        async def position():
            return (await desk.conversation(turn.key))["queue_position"]

        assert await eventually(position) == 1


async def test_what_the_ai_said_before_closing_stops_when_the_customers_next_conversation_begins(desk):
    phone = desk.new_phone()
    turn = await new_turn(desk, await Agent.hire(desk), phone=phone)
    bubbles = await stuck_reply(desk, turn)
    await turn.do("close")

    await do(desk.admin, "claim", await desk.customer_writes(phone=phone))
    desk.number.release()

    assert await outcomes(desk, bubbles) == ONLY_THE_FIRST
