"""Transfers, releases, and the history that they leave."""

import asyncio
import itertools

import pytest

from balcao_runtime.ids import new_id
from tests.support.steps import act, agents, customers_write, do, held_by, holding, holding_conversation, owners


async def test_only_the_owner_or_a_manager_moves_a_conversation_that_has_an_owner(desk):
    ana, bruno = await agents(desk, "Ana", "Bruno")
    manager = await desk.member("manager")
    await manager.patch("/settings", visibility_mode="all")
    key = await desk.customer_writes()

    await do(bruno, "transfer", key, to_user_id=ana.id)
    assert (await act(bruno, "transfer", key, to_user_id=bruno.id)).error == (409, "state_conflict")
    assert (await act(bruno, "release", key)).error == (409, "state_conflict")
    await do(ana, "transfer", key, to_user_id=bruno.id)
    await do(bruno, "release", key)
    await do(manager, "transfer", key, to_user_id=bruno.id)
    await do(manager, "transfer", key, to_user_id=ana.id)
    released = (await do(manager, "release", key))["conversation"]

    assert (released["status"], released["queue_position"]) == ("open", 1)
    assert released["assignee_kind"] is released["assigned_to_user_id"] is released["assigned_at"] is None
    assert await manager.history(key) == [
        ("transfer", None, ana.id, bruno.id),
        ("transfer", ana.id, bruno.id, ana.id),
        ("release", bruno.id, None, bruno.id),
        ("transfer", None, bruno.id, manager.id),
        ("transfer", bruno.id, ana.id, manager.id),
        ("release", ana.id, None, manager.id),
    ]


async def test_a_viewer_reads_the_history_and_changes_nothing(desk):
    viewer = await desk.member("viewer")
    key = await held_by(desk, desk.admin)

    for verb in ("claim", "release", "resolve", "close", "archive", "read", "tags"):
        assert (await act(viewer, verb, key)).error == (403, "forbidden")
    assert (await act(viewer, "transfer", key, to_user_id=desk.admin.id)).error == (403, "forbidden")
    assert await viewer.history(key) == [("transfer", None, desk.admin.id, desk.admin.id)]


async def test_the_target_must_be_an_attendant_of_this_organization(desk, other_desk):
    viewer = await desk.member("viewer")
    key = await desk.customer_writes()

    refusals = [
        await act(desk.admin, "transfer", key, to_user_id=to) for to in (viewer.id, other_desk.admin.id, new_id())
    ]
    malformed = [await act(desk.admin, "transfer", key, to_user_id=to) for to in ("", "Ana")]

    assert {answer.field for answer in refusals + malformed} == {"to_user_id"}
    assert len({answer.json["error"]["message"] for answer in refusals}) == 1
    assert await desk.admin.history(key) == []


async def test_each_act_appends_its_events_once_however_often_it_is_repeated(desk):
    ana = await desk.member()
    key = await desk.customer_writes()

    for verb, body in (("transfer", {"to_user_id": ana.id}), ("release", {}), ("resolve", {}), ("close", {})):
        assert [(await do(desk.admin, verb, key, **body))["idempotent"] for _ in range(2)] == [False, True], verb

    log = sorted(await desk.rows("core.event_log"), key=lambda row: row["id"])
    assert [(row["type"], row["actor_id"]) for row in log if row["type"].startswith("conversation.")] == [
        ("conversation.opened", None),
        ("conversation.routing_requested", None),
        ("conversation.transferred", desk.admin.id),
        ("conversation.released", desk.admin.id),
        ("conversation.routing_requested", desk.admin.id),
        ("conversation.resolved", desk.admin.id),
        ("conversation.closed", desk.admin.id),
    ]
    (released,) = await desk.events("conversation.released")
    assert (released.conversation_id, released.from_user_id, released.to_user_id) == (key, ana.id, "")
    assert len(await desk.admin.history(key)) == 2


async def test_racing_acts_leave_an_unbroken_history_that_ends_at_the_owner(desk):
    team = await agents(desk, "Ana", "Bruno")
    key = await desk.customer_writes()
    acts = [act(agent, "claim", key) for agent in team * 5]
    acts += [act(desk.admin, "transfer", key, to_user_id=agent.id) for agent in team * 5]
    acts += [act(member, "release", key) for member in [*team, desk.admin] * 3]

    answers = await asyncio.gather(*acts[::2], *acts[1::2])

    assert {answer.status for answer in answers} <= {200, 404, 409}
    events = await desk.admin.all(f"/conversations/{key}/assignment-events", "events", page_size=3)
    assert len(events) == sum(answer.json.get("idempotent") is False for answer in answers)
    for earlier, later in itertools.pairwise(events):
        assert earlier["to_user_id"] == later["from_user_id"] != later["to_user_id"]
    assert events[-1]["to_user_id"] == (await desk.conversation(key))["assigned_to_user_id"]


async def test_an_agent_reads_colleagues_names_in_the_history(desk):
    ana, bruno = await agents(desk, "Ana", "Bruno")
    key = await held_by(desk, ana)
    await do(desk.admin, "transfer", key, to_user_id=bruno.id)

    last = (await bruno.get(f"/conversations/{key}/assignment-events"))["events"][-1]

    assert (last["from_user_name"], last["to_user_name"], last["changed_by_name"]) == ("Ana", "Bruno", "admin")


async def remove(desk, member):
    await desk.admin.delete(f"/team/{member.id}")


async def demote(desk, member):
    await desk.admin.patch(f"/team/{member.id}/role", role="viewer")


@pytest.mark.parametrize("depart", [remove, demote])
async def test_a_member_who_stops_attending_loses_their_live_conversations_to_the_queue(desk, depart):
    ana = await desk.member(name="Ana")
    live, resolved, other = await held_by(desk, ana), await held_by(desk, ana), await held_by(desk, desk.admin)
    await do(ana, "resolve", resolved)

    await depart(desk, ana)

    assert await owners(desk, [live, other]) == [None, desk.admin.id]
    assert (await desk.admin.history(live))[1:] == [("release", ana.id, None, None)]
    assert [(e.conversation_id, e.from_user_id) for e in await desk.events("conversation.released")] == [(live, ana.id)]
    assert (await desk.events("conversation.routing_requested"))[-1].conversation_id == live
    assert (await desk.conversation(resolved))["assigned_to_name"] == "Ana"
    assert (await act(desk.admin, "transfer", live, to_user_id=ana.id)).field == "to_user_id"


async def test_a_change_between_attending_roles_takes_nothing_away(desk):
    ana = await desk.member("manager")
    key = await held_by(desk, ana)

    await desk.admin.patch(f"/team/{ana.id}/role", role="agent")

    assert await owners(desk, [key]) == [ana.id]


async def test_a_member_who_attends_again_is_routed_to_at_once(desk):
    ana = await desk.member()
    await ana.go_online()
    await demote(desk, ana)
    await desk.admin.patch("/settings", routing={"mode": "round_robin"})
    key = await desk.customer_writes()
    assert await owners(desk, [key]) == [None]

    await desk.admin.patch(f"/team/{ana.id}/role", role="agent")

    assert await owners(desk, [key]) == [ana.id]


async def test_transfers_racing_the_targets_removal_strand_nothing(desk):
    keys = await customers_write(desk, 12)
    for head_start in (0, 4, 12):
        ana = await desk.member()
        transfers = [act(desk.admin, "transfer", key, to_user_id=ana.id) for key in keys]

        answers = await asyncio.gather(*transfers[:head_start], remove(desk, ana), *transfers[head_start:])

        assert {answer.status for answer in answers if answer} <= {200, 422}
        assert await owners(desk, keys) == [None] * len(keys)


async def test_a_transfer_that_checked_its_target_just_before_the_removal_is_undone(desk):
    ana = await desk.member()
    key = await desk.customer_writes()

    # The transfer passes every check and then waits to write its history. The removal commits meanwhile.
    async with holding(desk, "LOCK assignment.assignment_events IN SHARE MODE") as stuck:
        transfer = asyncio.create_task(do(desk.admin, "transfer", key, to_user_id=ana.id))
        await stuck(1)
        await remove(desk, ana)
        await stuck(2)
    await transfer

    assert await owners(desk, [key]) == [None]
    assert await desk.admin.history(key) == [("transfer", None, ana.id, desk.admin.id), ("release", ana.id, None, None)]


async def test_a_transfer_that_waited_through_the_removal_is_refused(desk):
    ana = await desk.member()
    key = await desk.customer_writes()

    async with holding_conversation(desk, key) as stuck:
        transfer = asyncio.create_task(act(desk.admin, "transfer", key, to_user_id=ana.id))
        await stuck(1)
        await remove(desk, ana)

    assert (await transfer).field == "to_user_id"
    assert await owners(desk, [key]) == [None]
