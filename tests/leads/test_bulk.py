"""One act on many leads."""

from balcao_runtime.ids import new_id


def outcomes(answer):
    return [(result["outcome"], result["code"]) for result in answer.json["results"]]


async def test_each_lead_gets_its_own_outcome_once(desk, sales):
    here, there = await sales.lead(), await sales.lead(stage_id=sales.paid)
    answer = await sales.bulk("move", [here, new_id(), there, here], stage_id=sales.paid)
    assert outcomes(answer) == [("changed", None), ("rejected", "not_found"), ("unchanged", None)]
    assert answer.json["changed"] == len(await desk.events("lead.moved")) == 1
    assert await sales.listed(stage_id=sales.paid) == [there, here]


async def test_fifty_is_the_most(sales):
    ids = [new_id() for _ in range(51)]
    assert (await sales.bulk("tag", ids, add=["vip"])).error == (422, "bulk_too_large")
    assert (await sales.bulk("tag", ids[:50], add=["vip"])).status == 200


async def test_a_forgotten_argument_is_refused_and_only_null_clears_owners(desk, sales):
    key = await sales.lead(desk.admin)
    for action, field in {"move": "stage_id", "assign": "owner_user_id", "tag": "add"}.items():
        assert (await sales.bulk(action, [key])).field == field
    await sales.bulk("assign", [key], owner_user_id=None)
    assert await sales.listed(owner_user_id="none") == [key]


async def test_a_lead_with_no_room_for_a_tag_does_not_stop_the_others(sales):
    full, other = await sales.lead(tags=[str(n) for n in range(20)]), await sales.lead(tags=["frio"])
    answer = await sales.bulk("tag", [full, other], add=["VIP"], tags=["quente"], remove=["Frio"])
    assert outcomes(answer) == [("rejected", "too_many_tags"), ("changed", None)]
    assert (await sales.get(other))["tags"] == ["quente", "vip"]
