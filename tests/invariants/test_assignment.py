"""A live conversation is in exactly one place, and only a recorded act moves it."""

import asyncio

import asyncpg
import pytest

from balcao_runtime.callers import Caller
from balcao_runtime.ids import new_id
from tests.support.steps import act, agents, do, held_by, holding_conversation


async def test_of_twenty_simultaneous_claims_one_wins_and_the_rest_learn_who(desk):
    team = await asyncio.gather(*(desk.member() for _ in range(20)))
    key = await desk.customer_writes()

    async with holding_conversation(desk, key) as stuck:
        claims = asyncio.gather(*(act(agent, "claim", key) for agent in team))
        await stuck(5)
    answers = await claims

    (winner,) = [agent for agent, answer in zip(team, answers, strict=True) if answer.status == 200]
    losses = [answer for answer in answers if answer.status != 200]
    assert [loss.error for loss in losses] == [(409, "state_conflict")] * 19
    for loss in losses:
        assert loss.json["error"]["details"] == {"assigned_to_user_id": winner.id, "assigned_to_name": winner.name}
    assert await desk.admin.history(key) == [("claim", None, winner.id, winner.id)]
    assert [(e.from_user_id, e.to_user_id) for e in await desk.events("conversation.claimed")] == [("", winner.id)]


async def test_a_claim_takes_the_conversation_out_of_the_queue_and_a_repeat_records_nothing(desk):
    ana = await desk.member(name="Ana")
    key = await desk.customer_writes()

    first, again = await do(ana, "claim", key), await do(ana, "claim", key)

    taken = first["conversation"]
    assert (taken["status"], taken["assignee_kind"], taken["queue_position"]) == ("claimed", "user", None)
    assert (taken["assigned_to_user_id"], taken["assigned_to_name"]) == (ana.id, "Ana")
    assert taken["assigned_at"]
    assert (first["idempotent"], again) == (False, {"conversation": taken, "idempotent": True})
    assert len(await ana.history(key)) == len(await desk.events("conversation.claimed")) == 1


async def test_taking_from_a_colleague_needs_the_right_expected_assignee(desk):
    ana, bruno = await agents(desk, "Ana", "Bruno")
    await desk.admin.patch("/settings", visibility_mode="all")
    key = await held_by(desk, ana)

    for member in (bruno, desk.admin):
        assert (await act(member, "claim", key)).error == (409, "state_conflict")
        assert (await act(member, "claim", key, expected_assignee=new_id())).error == (409, "state_conflict")
    assert (await act(bruno, "claim", key, expected_assignee="Ana")).field == "expected_assignee"

    await do(bruno, "claim", key, expected_assignee=ana.id)
    assert (await bruno.history(key))[1:] == [("claim", ana.id, bruno.id, bruno.id)]


async def test_of_two_who_expect_the_same_owner_only_one_takes_it(desk):
    ana, *rivals = await agents(desk, "Ana", "Bruno", "Caio")
    await desk.admin.patch("/settings", visibility_mode="all")
    key = await held_by(desk, ana)

    async with holding_conversation(desk, key) as stuck:
        claims = asyncio.gather(*(act(rival, "claim", key, expected_assignee=ana.id) for rival in rivals))
        await stuck(2)

    assert sorted(answer.status for answer in await claims) == [200, 409]
    assert len(await desk.admin.history(key)) == 2


async def test_people_may_exceed_a_capacity_by_hand(desk):
    ana = await desk.member()
    await ana.go_online(capacity=1)

    for _ in range(2):
        await do(ana, "claim", await desk.customer_writes())
    await held_by(desk, ana)

    assert (await ana.get("/conversations/counts"))["mine"] == 3


@pytest.mark.parametrize(
    ("status", "kind", "has_owner"),
    [
        ("claimed", "user", False),
        ("resolved", "user", False),
        ("ai_handling", "ai", True),
        ("resolved", "ai", True),
        ("resolved", None, True),
        ("resolved", "robot", False),
        ("claimed", None, False),
        ("ai_handling", None, False),
        ("open", "user", True),
        ("pending", "ai", False),
    ],
)
async def test_not_even_the_schemas_owner_can_put_a_conversation_in_two_places_or_none(desk, status, kind, has_owner):
    change = (
        "UPDATE assignment.conversations SET status = $2, assignee_kind = $3, assigned_to_user_id = $4 WHERE id = $1"
    )
    key = await desk.customer_writes()

    with pytest.raises(asyncpg.CheckViolationError):
        await desk.mesh.database.fetch(change, key, status, kind, desk.admin.id if has_owner else None)


async def test_the_owner_and_the_history_cannot_be_written_directly(desk):
    history = "assignment.assignment_events"
    columns = """
        SELECT attrelid::regclass::text, attname FROM pg_attribute
        WHERE attnum > 0 AND (attrelid = $1::text::regclass
                              OR attrelid = 'assignment.conversations'::regclass AND starts_with(attname, 'assign'))
    """
    statements = [f"DELETE FROM {history} WHERE false", f"TRUNCATE {history}"]
    for table, column in await desk.mesh.database.fetch(columns, history):
        statements.append(f"UPDATE {table} SET {column} = NULL WHERE false")
        statements.append(f"INSERT INTO {table} ({column}) SELECT NULL WHERE false")
    assert "UPDATE assignment.conversations SET assigned_to_user_id = NULL WHERE false" in statements

    for caller in (desk.admin.caller, Caller.system([desk.id])):
        async with desk.mesh.database.transaction("assignment", caller) as tx:
            for statement in statements:
                with pytest.raises((asyncpg.InsufficientPrivilegeError, asyncpg.GeneratedAlwaysError)):
                    async with tx.transaction():
                        await tx.execute(statement)
