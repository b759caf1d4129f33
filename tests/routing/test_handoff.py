"""A handoff goes to its target, else by the rotation, else to the queue, and is recorded once."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from balcao_runtime.ids import new_id
from tests.support.sales import Sales
from tests.support.steps import act, agents, customers_write, do, holding, holding_conversation, owners

REASON = "Quer falar com a gerente"


async def hand_off(member, key, **body):
    return await do(member, "handoff", key, **{"reason": REASON} | body)


async def basis(desk, key):
    return (await desk.admin.get(f"/conversations/{key}/routing"))["decisions"][0]["basis"]


async def test_an_eligible_target_gets_it_and_the_ai_is_silenced(desk):
    (ana,), bot = await agents(desk, "Ana"), await desk.token("agent")
    await desk.admin.go_online()
    await ana.go_online()
    key = await desk.customer_writes()
    assert (await desk.conversation(key))["bot_silenced_until"] is None

    answer = await hand_off(bot, key, target_user_id=ana.id, urgency="high")

    assert answer == {
        "assigned_to": ana.id,
        "assigned_to_name": "Ana",
        "queued": False,
        "position": None,
        "idempotent": False,
    }
    c = await desk.conversation(key)
    assert (c["status"], c["last_handoff_reason"], c["last_handoff_urgency"]) == ("claimed", REASON, "high")
    assert datetime.fromisoformat(c["last_handoff_at"]) >= datetime.fromisoformat(c["assigned_at"])
    assert datetime.fromisoformat(c["bot_silenced_until"]) > datetime.now(UTC) + timedelta(days=36500)
    assert await desk.admin.history(key) == [("handoff", None, ana.id, None)]
    assert [(e.conversation_id, e.to_user_id) for e in await desk.events("ai.handoff_triggered")] == [(key, ana.id)]
    assert await basis(desk, key) == "target"


async def test_any_other_target_falls_to_the_rotation_in_manual_mode_too(desk, other_desk):
    (ana,) = await agents(desk, "Ana")
    await desk.admin.go_online()
    await other_desk.admin.go_online()
    *keys, last = await customers_write(desk, 5)

    for key, target in zip(keys, (ana.id, other_desk.admin.id, new_id(), None), strict=True):
        assert (await hand_off(ana, key, target_user_id=target))["assigned_to"] == desk.admin.id
        assert await basis(desk, key) == "round_robin"

    await ana.go_online()
    await desk.admin.go_online(capacity=4)
    assert (await hand_off(desk.admin, last, target_user_id=desk.admin.id))["assigned_to"] == ana.id


async def test_with_nobody_free_it_is_queued_and_later_assigned_in_manual_mode_too(desk):
    ordinary, first, second = await customers_write(desk, 3)

    answers = [await hand_off(desk.admin, key) for key in (second, first)]

    assert [(a["assigned_to"], a["queued"], a["position"]) for a in answers] == [(None, True, 3), (None, True, 2)]
    before = await desk.conversation(first)
    assert (before["status"], before["queue_position"], before["last_handoff_urgency"]) == ("pending", 2, "normal")
    assert await hand_off(desk.admin, first, reason="De novo", urgency="high") == answers[1] | {"idempotent": True}
    assert await desk.conversation(first) == before

    await desk.admin.go_online(capacity=1)
    assert await owners(desk, [ordinary, first, second]) == [None, desk.admin.id, None]
    assert [reason for reason, *_ in await desk.admin.history(first)] == ["handoff", "routing"]


@pytest.mark.parametrize("mode", ["manual", "round_robin"])
async def test_only_a_named_target_takes_it_past_an_earlier_one_that_routing_would_serve(desk, mode):
    ana = desk.admin
    earlier, later, targeted = await customers_write(desk, 3)
    await ana.patch("/settings", routing={"mode": mode})
    if mode == "manual":
        await hand_off(ana, earlier)
    await ana.go_online(capacity=1)
    await desk.idle()
    # Put back with no event, as in the moment between a slot coming free and routing waking.
    back = """
        UPDATE assignment.conversations SET status = $2, assignee_kind = NULL, assigned_to_user_id = NULL WHERE id = $1
    """
    await desk.mesh.database.fetch(back, earlier, "pending" if mode == "manual" else "open")

    assert (await hand_off(ana, later))["queued"]
    assert await owners(desk, [earlier, later]) == [ana.id, None]

    await desk.mesh.database.fetch("UPDATE routing.availability SET capacity = 2 WHERE user_id = $1", ana.id)
    assert (await hand_off(ana, targeted, target_user_id=ana.id))["assigned_to"] == ana.id


async def test_ordinary_conversations_hold_up_no_handoff_in_manual_mode(desk):
    await desk.admin.go_online(capacity=1)
    *_, last = await customers_write(desk, 3)

    assert (await hand_off(desk.admin, last))["assigned_to"] == desk.admin.id


@pytest.mark.parametrize("is_free", [True, False], ids=["assigned", "queued"])
async def test_repeats_record_one_handoff_even_when_the_first_hid_it_from_the_caller(desk, is_free):
    bot, stranger = await desk.token("agent"), await desk.token("agent")
    if is_free:
        await desk.admin.go_online()
    key = await desk.customer_writes()

    answers = await asyncio.gather(*(hand_off(bot, key) for _ in range(4)))

    assert Counter(answer.pop("idempotent") for answer in answers) == {False: 1, True: 3}
    assert answers == [answers[0]] * 4
    await desk.admin.go_online()
    await desk.idle()
    assert (await bot.request("GET", f"/conversations/{key}")).status == 404
    retry = await hand_off(bot, key)
    assert (retry["assigned_to"], retry["idempotent"]) == (desk.admin.id, True)
    assert [reason for reason, *_ in await desk.admin.history(key)].count("handoff") == 1
    assert len(await desk.events("ai.handoff_triggered")) == 1

    assert (await act(stranger, "handoff", key, reason=REASON)).error == (404, "not_found")
    await do(desk.admin, "resolve", key)
    assert (await act(bot, "handoff", key, reason=REASON)).error == (404, "not_found")


async def test_two_replicas_that_hand_off_one_conversation_record_one(desk):
    key = await desk.customer_writes()

    async def record():
        async with desk.mesh.database.transaction("assignment", desk.admin.caller) as tx:
            return await tx.fetchval("SELECT outcome FROM assignment.hand_off($1, $2, 'x', 'low')", desk.id, key)

    async with holding_conversation(desk, key) as stuck:
        both = asyncio.gather(record(), record())
        await stuck(2)

    assert sorted(await both) == ["changed", "unchanged"]


async def test_handoffs_at_once_rotate_and_pass_no_capacity(desk):
    team = [desk.admin, *await agents(desk, "Ana")]
    for member in team:
        await member.go_online(capacity=4)
    keys = await customers_write(desk, 10)

    answers = await asyncio.gather(*(hand_off(desk.admin, key) for key in keys))

    assert Counter(answer["assigned_to"] for answer in answers) == {team[0].id: 4, team[1].id: 4, None: 2}
    history = sorted(await desk.rows("assignment.assignment_events"), key=lambda row: row["id"])
    assert [row["to_user_id"] for row in history] == [member.id for member in team] * 4 + [None] * 2


@pytest.mark.parametrize("change", ["assigned", "unavailable", "blocked"])
async def test_a_pick_that_is_overtaken_is_made_again(desk, change):
    first, ana = desk.admin, await desk.member()
    await first.go_online()
    await ana.go_online()
    key, other = await customers_write(desk, 2)
    statement = {
        "assigned": f"""
            INSERT INTO assignment.assignment_events (organization_id, conversation_id, to_user_id, reason)
            VALUES ('{desk.id}', '{other}', '{first.id}', 'handoff')
        """,
        "unavailable": f"UPDATE routing.availability SET is_available = false WHERE user_id = '{first.id}'",
        "blocked": f"UPDATE assignment.conversations SET is_blocked = true WHERE id = '{key}'",
    }[change]

    async with holding(desk, f"{statement}; SELECT assignment.lock_attendants('{{{first.id}}}')") as stuck:
        answer = asyncio.create_task(hand_off(first, key))
        await stuck(1)

    assert (await answer)["assigned_to"] == (None if change == "blocked" else ana.id)


async def test_it_changes_nothing_that_is_owned_ended_or_hidden(desk):
    ana = await desk.member()
    await ana.go_online()
    owned, ended, hidden = await customers_write(desk, 3)
    await do(desk.admin, "claim", owned)
    await do(desk.admin, "resolve", ended)
    await desk.admin.patch("/settings", visibility_mode="own")

    answer = await hand_off(desk.admin, owned, target_user_id=ana.id)

    assert (answer["assigned_to"], answer["idempotent"]) == (desk.admin.id, True)
    assert (await act(desk.admin, "handoff", ended, reason=REASON)).error == (409, "state_conflict")
    for key in (hidden, owned, new_id()):
        assert (await act(ana, "handoff", key, reason=REASON, target_user_id=ana.id)).error == (404, "not_found")
    for field, value in [("reason", ""), ("reason", "x" * 501), ("urgency", "now"), ("target_user_id", "ana")]:
        assert (await act(desk.admin, "handoff", hidden, **{"reason": REASON, field: value})).field == field
    assert {row["last_handoff_at"] for row in await desk.rows("assignment.conversations")} == {None}


async def test_it_shows_once_in_the_history_of_the_contacts_open_leads(desk):
    sales, key = await Sales.open(desk), await desk.customer_writes()
    contact = (await desk.conversation(key))["contact_id"]
    leads = [await sales.lead(contact_id=one) for one in (contact, contact, await sales.contact())]
    await sales.edit(leads[1], status="won")

    for _ in range(2):
        await hand_off(desk.admin, key)

    found = [[e["changed_by"] for e in await sales.history(lead) if e["kind"] == "handoff"] for lead in leads]
    assert found == [[desk.admin.id], [], []]


async def test_anonymizing_erases_the_reason_from_past_and_current_conversations(desk):
    phone = desk.new_phone()
    past = await desk.customer_writes(phone=phone)
    await hand_off(desk.admin, past)
    await do(desk.admin, "close", past)
    current = await desk.customer_writes(phone=phone)
    await hand_off(desk.admin, current)

    await desk.admin.post(f"/contacts/{(await desk.conversation(current))['contact_id']}/anonymize")
    await desk.idle()

    for key in (past, current):
        conversation = await desk.conversation(key)
        assert (conversation["last_handoff_reason"], bool(conversation["last_handoff_at"])) == (None, True)
    assert REASON not in repr([await desk.rows(table) for table in ("core.event_log", "assignment.audit_log")])
