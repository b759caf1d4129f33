"""A provider's keys and ids are not unique across organizations."""

import pytest

from tests.contract.chats import PROVIDERS, Chat, pick, visible


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_two_organizations_with_the_same_key_secret_and_ids_do_not_affect_each_other(desk, other_desk, provider):
    ours, theirs = [await Chat.connect(each, provider, secret="the same") for each in (desk, other_desk)]
    for chat, name in ((ours, "Nossa"), (theirs, "Deles")):
        await chat.open(f"Olá, {name}", name=name, message_id="A1")
        await chat.taken(chat.number.business_types(chat.phone, f"Aqui é a {name}", message_id="B1"))
    reply = await theirs.send("Temos")
    before = await visible(other_desk)

    await ours.number.send_receipt(reply["external_id"], -1)
    await ours.number.send_receipt("B1", 3)
    await ours.number.customer_reacts(ours.phone, "B1", "🌻")
    await ours.number.customer_edits(ours.phone, "A1", "Oi")
    await ours.number.customer_deletes(ours.phone, "A1")
    await ours.number.customer_writes(ours.phone, "PARAR")
    await ours.number.disconnect()

    _, typed, _ = await ours.thread()
    assert (*pick(typed, "body", "status"), len(typed["reactions"])) == ("Aqui é a Nossa", "read", 1)
    assert await visible(other_desk) == before
    assert await theirs.bodies() == ["Olá, Deles", "Aqui é a Deles", "Temos"]
    assert (ours.copies(), theirs.copies()) == ([], ["Temos"])
