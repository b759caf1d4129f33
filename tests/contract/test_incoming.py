"""What a customer does looks the same through every provider."""

import random
from datetime import datetime

from tests.contract.chats import ENGINES, identities, on, pick
from tests.media.files import download, settled
from tests.support.steps import at


@on(ENGINES)
async def test_a_text_arrives_once_with_its_author_and_the_providers_time(chat):
    for _ in range(2):
        await chat.open("Tem girassol? 🌻", name="Otávio", sent_at=at(0), message_id="A1")
    (message,), (contact,) = await chat.thread(), await chat.contacts()
    assert pick(message, "direction", "kind", "body", "external_id") == ("inbound", "text", "Tem girassol? 🌻", "A1")
    assert datetime.fromisoformat(message["sent_at"]) == at(0)
    assert (contact["name"], identities(contact)) == ("Otávio", {"phone": chat.phone})


@on(ENGINES)
async def test_a_customer_who_hides_their_phone_is_known_by_another_id_and_can_be_answered(chat):
    chat.phone = None
    await chat.open(lid="100000000000103", bsuid="BR.10000000000000000103")
    await chat.send("Bom dia")
    (contact,) = await chat.contacts()
    hidden = {"lid": "100000000000103"} if chat.number.capabilities.has_lids else {"bsuid": "BR.10000000000000000103"}
    assert (contact["phone"], identities(contact)) == (None, hidden)
    assert [(sent.text, sent.phone) for sent in chat.number.sent] == [("Bom dia", None)]


@on()
async def test_a_quote_points_at_its_message_in_both_directions(chat):
    question = await chat.open()
    answer = await chat.send("Temos", quoted_message_id=question["id"])
    thanks = await chat.open("Ótimo", quoting=answer["external_id"])
    assert chat.number.sent[0].quoted_id == question["external_id"]
    assert pick(thanks, "body", "quoted_message_id") == ("Ótimo", answer["id"])


@on(ENGINES)
async def test_each_kind_of_file_is_fetched_with_the_same_bytes(chat):
    files = {
        "image": ("image/jpeg", "Veja", None),
        "audio": ("audio/ogg", "", None),
        "video": ("video/mp4", "Veja", None),
        "document": ("application/pdf", "Veja", "orçamento.pdf"),
        "sticker": ("image/webp", "", None),
    }
    data = {kind: random.Random(kind).randbytes(100_001) for kind in files}
    for kind, (mime_type, caption, filename) in files.items():
        await chat.number.customer_sends_media(
            chat.phone, kind, data[kind], mime_type, caption=caption, filename=filename
        )
    thread = [await settled(chat.desk, message) for message in await chat.thread()]
    assert {m["kind"]: (m["media"]["mime_type"], m["body"], m["media"]["filename"]) for m in thread} == files
    for message in thread:
        assert (await download(chat.desk, message)).data == data[message["kind"]]


@on(ENGINES)
async def test_a_location_cards_and_a_button_keep_their_details_and_an_unknown_type_is_a_placeholder(chat):
    number, phone = chat.number, chat.phone
    await number.customer_sends_location(phone, -23.5, -46.6, place="Portaria", address="Rua das Flores, 1")
    await number.customer_sends_contacts(phone, ("Lia", "5511995550104"), ("Caio", "5511995550105"))
    await number.customer_taps(phone, "De manhã", "entrega_manha")
    await number.customer_sends_unknown(phone)
    unknown, tap, cards, place = await chat.thread()

    where = {"latitude": -23.5, "longitude": -46.6, "name": "Portaria", "address": "Rua das Flores, 1"}
    assert pick(place, "kind", "body", "location") == ("location", "", where)
    people = [{"name": "Lia", "phones": ["5511995550104"]}, {"name": "Caio", "phones": ["5511995550105"]}]
    assert pick(cards, "kind", "cards") == ("contacts", people)
    assert pick(tap, "kind", "body", "button_id") == ("button", "De manhã", "entrega_manha")
    assert pick(unknown, "kind", "direction") == ("unsupported", "inbound")


@on(ENGINES, having="has_groups")
async def test_a_group_message_makes_no_contact_and_no_conversation(chat):
    assert await chat.taken(chat.number.customer_writes_in_group(chat.phone, "Bom dia, grupo")) is None
    assert await chat.contacts() == []
    assert len(await chat.admin.all("/webhooks", "webhooks")) == 1


@on()
async def test_a_reaction_shows_on_its_message_until_it_is_removed(chat):
    await chat.open()
    reply = await chat.send("Temos")
    reacted = await chat.taken(chat.number.customer_reacts(chat.phone, reply["external_id"], "🌻"))
    assert pick(reacted, "id", "reactions") == (reply["id"], [{"emoji": "🌻", "direction": "inbound"}])
    assert await chat.taken(chat.number.customer_reacts(chat.phone, reply["external_id"], "")) == reply


@on(having="has_edits")
async def test_an_edit_changes_the_text_and_adds_no_message(chat):
    original = await chat.open("Às 9h")
    edited = await chat.taken(chat.number.customer_edits(chat.phone, original["external_id"], "Às 10h"))
    assert pick(edited, "id", "body") == (original["id"], "Às 10h")
    assert edited["edited_at"]


@on(having="has_deletions")
async def test_a_deletion_empties_the_message_and_adds_none(chat):
    original = await chat.open("Mandei errado")
    deleted = await chat.taken(chat.number.customer_deletes(chat.phone, original["external_id"]))
    assert pick(deleted, "id", "body", "edited_at") == (original["id"], "", None)
    assert deleted["deleted_at"]


@on(ENGINES)
async def test_what_is_typed_on_the_phone_joins_the_thread_and_is_not_sent_again(chat):
    await chat.open(name="Otávio")
    typed = await chat.taken(chat.number.business_types(chat.phone, "O frete é grátis"))
    assert pick(typed, "direction", "status", "sent_via", "sent_by_user_id") == ("outbound", "sent", "phone", None)
    await chat.send("Mais algo?")
    assert await chat.bodies() == ["Olá", "O frete é grátis", "Mais algo?"]
    assert chat.copies() == ["Mais algo?"]
    assert [contact["name"] for contact in await chat.contacts()] == ["Otávio"]
