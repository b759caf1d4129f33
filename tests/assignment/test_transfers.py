"""Transfers, releases, and the history that they leave."""

import asyncio
import itertools

from balcao_runtime.ids import new_id
from tests.support.steps import act, agents, do, held_by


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

    for verb in ("claim", "release", "resolve", "close"):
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
