from types import SimpleNamespace

import aiohttp
import pytest

from balcao_simulator import Simulator
from tests.metrics.steps import answered, by_name, download, exported, window
from tests.support.desk import Desk
from tests.support.sales import Sales
from tests.support.steps import agents, at, do

SPAN = window(at(-1), at(200_000))
EXPORTS = ("attendants", "daily", "funnel")


@pytest.fixture(scope="module")
async def staffed(shared_mesh):
    """Ana answered in 30 seconds and passed it to Bruno, answered another in 10 and kept it. One is in the queue."""
    async with aiohttp.ClientSession() as http, Simulator() as simulator:
        desk = await Desk.create(shared_mesh, http, simulator)
        (ana, bruno), sales = await agents(desk, "Ana", "Bruno"), await Sales.open(desk)
        passed_on = await answered(desk, ana, 0, 30)
        await do(ana, "transfer", passed_on, to_user_id=bruno.id)
        await answered(desk, ana, 0, 10)
        await answered(desk, bruno, 0, 50)
        await desk.customer_writes(sent_at=at(0))
        for owner, status in ((ana, "won"), (bruno, "lost"), (None, "won")):
            await sales.lead(owner)
            await sales.edit(await sales.lead(owner), status=status)
        yield SimpleNamespace(desk=desk, ana=ana, bruno=bruno, passed_on=passed_on, sales=sales)


@pytest.fixture
def shop(staffed, mesh):
    return staffed


async def reports(desk, reader, **filters):
    found = {
        name: await reader.get(f"/metrics/{name}", **SPAN, **filters) for name in ("attendants", "service", "daily")
    }
    now = await reader.get("/metrics/now", **filters)
    found["now"] = {name: now[name] for name in ("attendants", "waiting_long")}
    return found | {f"{name}.csv": await exported(desk, name, reader, **SPAN, **filters) for name in EXPORTS}


async def test_a_transfer_moves_the_fixed_figures_and_leaves_the_response_with_its_author(shop):
    fixed, service = [by_name(await shop.desk.admin.get(f"/metrics/{name}")) for name in ("attendants", "service")]

    assert {
        name: (
            (fixed[name]["conversations_handled"], fixed[name]["avg_first_response_seconds"]),
            (service[name]["responses"], service[name]["response_p50_seconds"], service[name]["transfers_out"]),
        )
        for name in fixed
    } == {"admin": ((0, None), (0, None, 0)), "Ana": ((1, 10), (2, 20, 1)), "Bruno": ((2, 40), (1, 50, 0))}


@pytest.mark.parametrize(("mode", "queue"), [("all", 1), ("own_and_unassigned", 1), ("own", 0)])
async def test_an_agent_gets_their_own_figures_whatever_they_ask_for_or_can_see(shop, mode, queue):
    desk, ana = shop.desk, shop.ana
    await desk.admin.patch("/settings", visibility_mode=mode)
    hers = await reports(desk, desk.admin, owner_user_id=ana.id)

    for name in ("attendants", "service", "now"):
        assert list(by_name(hers[name])) == ["Ana"]
    assert (hers["service"].get("total"), hers["service"].get("ai")) == (None, None)
    assert [stage["count"] for stage in hers["attendants"]["funnel"]] == [1, 0, 0]
    days = [day | day["figures"] for day in hers["daily"]["days"]]
    totals = {"conversations_started": 1, "conversations_handled": 1, "won": 1, "lost": 0, "responses": 2}
    assert {name: sum(day[name] for day in days) for name in totals} == totals

    for filters in ({}, {"owner_user_id": shop.bruno.id}, {"assigned_to_user_id": shop.bruno.id}):
        assert await reports(desk, ana, **filters) == hers
    assert (await ana.request("GET", f"/conversations/{shop.passed_on}")).status == (200 if mode == "all" else 404)
    assert (await ana.get("/metrics/now"))["queue_size"] == queue


@pytest.mark.parametrize("kind", ["integration", "ai"])
async def test_a_token_at_an_agents_role_gets_nobodys(shop, kind):
    desk = shop.desk
    await desk.admin.patch("/settings", visibility_mode="all")
    nobodys = await reports(desk, desk.admin, owner_user_id=desk.id)

    assert nobodys["attendants"]["attendants"] == nobodys["attendants.csv"] == []
    assert await reports(desk, await desk.token("agent", kind), owner_user_id=shop.ana.id) == nobodys


async def test_a_manager_gets_everyones_and_narrows_by_either_name(shop):
    desk, manager = shop.desk, await shop.desk.token("manager")

    everyones = await reports(desk, manager)
    assert everyones == await reports(desk, desk.admin)
    assert [stage["count"] for stage in everyones["attendants"]["funnel"]] == [3, 0, 0]
    assert sum(day["won"] for day in everyones["daily"]["days"]) == 2
    assert await reports(desk, manager, assigned_to_user_id=shop.bruno.id) == await reports(desk, shop.bruno)

    for params, field in (
        ({"owner_user_id": "Ana"}, "owner_user_id"),
        ({"owner_user_id": shop.ana.id, "assigned_to_user_id": shop.bruno.id}, "assigned_to_user_id"),
    ):
        assert (await manager.request("GET", "/metrics/attendants", params=params)).field == field
    for pipeline_id, stages in ((shop.sales.id, 3), (desk.id, 0)):
        assert len((await manager.get("/metrics/attendants", pipeline_id=pipeline_id))["funnel"]) == stages


async def test_a_viewer_gets_no_report_and_an_agent_none_of_delivery(shop):
    desk, viewer = shop.desk, await shop.desk.member("viewer")

    for reader, routes, exports in (
        (viewer, ("attendants", "service", "now", "daily", "delivery"), (*EXPORTS, "delivery")),
        (shop.ana, ["delivery"], ["delivery"]),
    ):
        answers = [await reader.request("GET", f"/metrics/{name}") for name in routes]
        answers += [await download(desk, name, reader) for name in exports]
        assert {answer.error for answer in answers} == {(403, "forbidden")}
