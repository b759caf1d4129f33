"""With `sticky`, a returning customer goes to their previous attendant."""

import pytest

from tests.support.steps import do, held_by, owners

PHONE = "5511995550199"


@pytest.fixture
async def ana(desk):
    """She had the customer's last conversation, now closed. The rotation would give the next to the admin."""
    member = await desk.member()
    for attendant in (desk.admin, member):
        await attendant.go_online()
        await do(attendant, "close", await held_by(desk, attendant, phone=PHONE))
    return member


async def route(desk, **settings):
    await desk.admin.patch("/settings", routing={"mode": "round_robin", **settings})


async def latest_decision(desk, key):
    await desk.idle()
    decision = (await desk.admin.get(f"/conversations/{key}/routing"))["decisions"][0]
    return decision["user_id"], decision["basis"], decision["candidates"][1]["verdict"]


async def test_it_is_off_by_default(desk, ana):
    await route(desk)

    assert await owners(desk, [await desk.customer_writes(phone=PHONE)]) == [desk.admin.id]


async def test_the_previous_attendant_comes_first_until_they_release_it(desk, ana):
    await route(desk, sticky=True)

    key = await desk.customer_writes(phone=PHONE)
    assert await latest_decision(desk, key) == (ana.id, "sticky", "not_preferred")

    await do(ana, "release", key)
    assert await latest_decision(desk, key) == (desk.admin.id, "round_robin", "just_released")


async def test_nobody_waits_for_a_previous_attendant_who_is_not_eligible(desk, ana):
    await ana.go_online(capacity=1)
    await held_by(desk, ana)
    await route(desk, sticky=True)

    key = await desk.customer_writes(phone=PHONE)

    assert await latest_decision(desk, key) == (desk.admin.id, "round_robin", "at_capacity")


async def test_it_follows_the_contact_to_another_channel_and_no_other_contact(desk, ana):
    await do(desk.admin, "close", await held_by(desk, desk.admin, phone=PHONE))
    await held_by(desk, ana, phone=PHONE)
    _, number = await desk.connect(key="outro")
    await route(desk, sticky=True)

    keys = [await desk.customer_writes(phone=PHONE, number=number), await desk.customer_writes()]

    assert await owners(desk, keys) == [ana.id, desk.admin.id]


async def test_it_never_takes_a_returning_customer_past_an_earlier_one(desk, ana):
    await desk.admin.put(f"/attendants/{desk.admin.id}/availability", is_available=False)
    await ana.go_online(capacity=1)
    keys = [await desk.customer_writes(), await desk.customer_writes(phone=PHONE)]

    await route(desk, sticky=True)

    assert await owners(desk, keys) == [ana.id, None]


async def test_it_does_not_undo_a_managers_release(desk, ana):
    await route(desk, sticky=True)
    key = await desk.customer_writes(phone=PHONE)
    bruno = await desk.member()
    await bruno.go_online()

    await do(desk.admin, "release", key)

    assert await owners(desk, [key]) == [bruno.id]
