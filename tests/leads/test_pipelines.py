"""Pipelines and their stages."""

import asyncio

from tests.support.steps import holding


def order(pipeline):
    return [(stage["position"], stage["name"]) for stage in pipeline["stages"]]


async def test_stages_are_added_renamed_and_reordered(desk, sales):
    await desk.admin.post(f"/pipelines/{sales.id}/stages", name="Visita", position=2, requires_human=True)
    for _ in range(2):
        await sales.edit_stage(sales.paid, name="Sinal", position=1)
        await desk.admin.patch(f"/pipelines/{sales.id}", name="Encomendas")
    (pipeline,) = await desk.admin.all("/pipelines", "pipelines")
    assert pipeline["name"] == "Encomendas"
    assert order(pipeline) == [(1, "Sinal"), (2, "Novo"), (3, "Visita"), (4, "Orçamento enviado")]
    assert [stage["name"] for stage in pipeline["stages"] if stage["requires_human"]] == ["Visita"]
    assert [len(await desk.events(f"pipeline.{what}")) for what in ("created", "changed")] == [1, 3]


async def test_two_stages_in_use_cannot_share_a_name(sales):
    assert (await sales.edit_stage(sales.new, name="ORCAMENTO  enviado")).error == (422, "duplicate_stage")


async def test_archiving_a_stage_moves_its_open_leads_and_leaves_the_closed(sales):
    waiting, won = await sales.lead(), await sales.lead(status="won")
    assert (await sales.edit_stage(sales.new, is_archived=True)).error == (409, "stage_not_empty")
    into_itself = await sales.edit_stage(sales.new, is_archived=True, move_leads_to_stage_id=sales.new)
    assert into_itself.error == (422, "stage_archived")
    await sales.edit_stage(sales.new, is_archived=True, move_leads_to_stage_id=sales.paid)
    assert [(await sales.get(key))["stage_id"] for key in (waiting, won)] == [sales.paid, sales.new]
    assert (await sales.history(waiting))[-1]["kind"] == "moved"
    assert (await sales.edit(won, status="open")).error == (409, "stage_archived")
    assert (await sales.edit(won, status="open", stage_id=sales.paid)).status == 200


async def test_no_lead_enters_an_archived_stage(sales):
    await sales.edit_stage(sales.new, is_archived=True)
    key = await sales.lead()
    assert (await sales.get(key))["stage_id"] == sales.quoted
    for attempt in (
        sales.try_lead(stage_id=sales.new),
        sales.edit(key, stage_id=sales.new),
        sales.bulk("move", [key], stage_id=sales.new),
    ):
        assert (await attempt).error == (422, "stage_archived")


async def test_a_lead_that_is_entering_a_stage_keeps_it_from_being_archived(desk, sales):
    async with holding(desk, "SELECT assignment.lock_attendants($1)", [desk.admin.id]) as stuck:
        creating = asyncio.create_task(sales.lead(desk.admin))
        await stuck(1)
        archiving = asyncio.create_task(sales.edit_stage(sales.new, is_archived=True))
        await stuck(2)
    await creating
    assert (await archiving).error == (409, "stage_not_empty")


async def test_archiving_every_stage_at_once_leaves_one(sales):
    answers = await asyncio.gather(
        *(sales.edit_stage(s, is_archived=True) for s in (sales.new, sales.quoted, sales.paid))
    )
    assert sorted(answer.error for answer in answers) == [(200, None), (200, None), (409, "last_stage")]
