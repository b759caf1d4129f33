"""Each sample webhook gives its result, and delivering it twice gives the same as once."""

import json
from datetime import timedelta
from unittest.mock import patch

import pytest

from balcao_simulator import Fault, Simulator
from balcao_simulator.content import Media
from balcao_simulator.wire import Peer
from tests.contract.chats import Chat, identities, pick, visible
from tests.contract.samples import IARA, NAMES, START, load, sample_chat, seconds_in
from tests.media.files import PHOTO, download, settled

A001, A002, A003 = (f"3EB0A1000000000000A00{n}" for n in "123")
E001, E002, E021, E022 = (
    f"wamid.HBgMNTUzMTk1NTUwMTAxFQIAERgSRTEwMDAwMDAwMDAwMDBFMD{end}AA==" for end in ("Ax", "Ay", "Ix", "Iy")
)
IARA_DIALLED = "5531995550101"
NINA = "BR.10000000000000000103"
COVERED = set()


def case(*names):
    COVERED.update(names)
    return pytest.mark.parametrize("sample", names, indirect=True)


class Sample(Chat):
    name = None
    file_origin = None

    async def post(self, name):
        return await self.taken(self.number.post(load(name, self.file_origin)))

    async def deliver(self, body=None):
        """Post the sample twice, and return what is visible, which must not differ."""
        states, calls = [], self.number.calls
        for _ in range(2):
            newest = await self.taken(self.number.post(body or load(self.name, self.file_origin)))
            if newest and newest["media"]:
                await settled(self.desk, newest)
            states.append(await visible(self.desk))
        assert states[0] == states[1]
        assert self.number.calls == calls
        return states[0]

    async def sent_as(self, raw_id, *, until="sent"):
        """The outgoing message that a sample speaks of."""
        await self.open(sent_at=START - timedelta(minutes=1))
        with patch.object(self.number.wire, "new_id", return_value=raw_id):
            return await self.send("Quando podemos entregar?", until=until)

    async def assert_window_ends_a_day_after(self, seconds):
        (thread,) = await self.desk.rows("ingest.threads")
        assert thread["last_inbound_at"] == START + timedelta(seconds=seconds)


@pytest.fixture
async def sample(request, desk):
    chat = await sample_chat(desk, request.param.partition("/")[0])
    sample = Sample(desk, chat.channel, chat.number)
    # Links name a server that has no file, so a file that arrives came from the channel's own address.
    async with Simulator() as elsewhere:
        sample.name, sample.phone, sample.file_origin = request.param, chat.phone, elsewhere.url
        yield sample


def test_every_sample_has_a_case():
    assert sorted(COVERED) == NAMES


@case("waha/webjs_message_reply.json", "waha/webjs_message_any_duplicate.json")
async def test_a_reply_announced_as_two_events_in_either_order_is_one_message(sample):
    known = await sample.admin.post("/contacts", name="Iara", phone=f"+{IARA_DIALLED}")
    ours = await sample.sent_as(A001)
    state = await sample.deliver()
    (reply, quoted, _), (contact,) = state["messages"], state["contacts"]
    assert pick(reply, "external_id", "body") == ("3A5C000000000000B001", "Pode ser amanhã às 9h?")
    assert pick(reply, "status", "ack", "quoted_message_id") == ("received", None, ours["id"])
    assert (quoted, contact["id"]) == (ours, known["id"])

    for name in ("waha/webjs_message_reply.json", "waha/webjs_message_any_duplicate.json"):
        await sample.post(name)
    assert await visible(sample.desk) == state


@case("waha/webjs_reaction.json")
async def test_a_reaction_with_a_fractional_time_is_no_new_message(sample):
    ours = await sample.sent_as(A001)
    reacted, _ = (await sample.deliver())["messages"]
    assert reacted == ours | {"reactions": [{"emoji": "🌻", "direction": "inbound"}]}


@case("waha/noweb_message_lid.json", "evolution/messages_upsert_lid.json")
async def test_a_text_from_a_lid_makes_one_contact_with_the_lid_and_the_phone(sample):
    state = await sample.deliver()
    (message,), (contact,) = state["messages"], state["contacts"]
    assert pick(message, "direction", "body") == ("inbound", "Qual é o valor do frete?")
    assert seconds_in(message["sent_at"]) == {"waha": 120, "evolution": 60}[sample.number.provider]
    assert (contact["phone"], len(contact["identities"])) == (IARA, 2)
    assert identities(contact) == {"phone": IARA_DIALLED, "lid": "100000000000101"}


@case(
    "waha/noweb_echo_from_phone.json",
    "meta/echo_from_phone.json",
    "zernio/message_sent_from_phone.json",
    "evolution/messages_upsert_from_phone.json",
)
async def test_a_message_typed_on_the_phone_is_outgoing_and_neither_renames_nor_opens_the_window(sample):
    await sample.open(name="Iara Quintela", sent_at=START)
    state = await sample.deliver()
    (typed, _), (contact,), (conversation,) = pick(state, "messages", "contacts", "conversations")
    assert pick(typed, "direction", "sent_via", "status") == ("outbound", "phone", "sent")
    assert typed["body"] in ("O frete é grátis.", "Combinado, às 10h.", "Combinado, às 9h.")
    assert pick(contact, "id", "name", "phone") == (conversation["contact_id"], "Iara Quintela", IARA)
    assert await sample.desk.rows("ingest.outbox") == []
    await sample.assert_window_ends_a_day_after(0)


@case("waha/noweb_ack_read.json", "evolution/messages_update_read.json")
async def test_a_read_ack_on_the_lid_is_matched_by_raw_id_and_timed_by_its_arrival(sample):
    ours = await sample.sent_as(A001)
    read, _ = (await sample.deliver())["messages"]
    assert pick(read, "id", "status", "delivered_at") == (ours["id"], "read", read["read_at"])
    assert seconds_in(read["read_at"]) > seconds_in(ours["created_at"])


@case("waha/noweb_ack_device_late.json", "evolution/messages_update_server_ack_late.json")
async def test_a_late_lower_ack_changes_nothing_after_the_read_one(sample):
    await sample.sent_as(A001)
    earlier = {"waha": "waha/noweb_ack_read.json", "evolution": "evolution/messages_update_read.json"}
    read = await sample.post(earlier[sample.number.provider])
    assert read["status"] == "read"
    assert (await sample.deliver())["messages"][0] == read


@case("waha/noweb_ack_device_late.json", "evolution/messages_update_server_ack_late.json")
async def test_a_late_ack_counts_on_its_own(sample):
    await sample.sent_as(A001)
    message, _ = (await sample.deliver())["messages"]
    assert (
        pick(message, "status", "ack") == {"waha": ("delivered", 2), "evolution": ("sent", 1)}[sample.number.provider]
    )


FAILURES = {
    "waha/noweb_ack_error.json": (A002, "ack_error"),
    "meta/status_failed_window.json": (E002, "window_closed"),
    "zernio/message_failed.json": (E022, "window_closed"),
}


@case(*FAILURES)
async def test_a_failure_fails_a_sent_message_once_and_nothing_is_resent(sample):
    raw_id, error_code = FAILURES[sample.name]
    await sample.sent_as(raw_id)
    failed, _ = (await sample.deliver())["messages"]
    assert pick(failed, "status", "error_code") == ("failed", error_code)
    assert (len(await sample.desk.events("message.failed")), await sample.desk.rows("ingest.outbox")) == (1, [])


@case(*FAILURES)
async def test_a_failure_changes_nothing_on_a_delivered_message(sample):
    ours = await sample.sent_as(FAILURES[sample.name][0])
    delivered = await sample.taken(sample.number.send_receipt(ours["external_id"], 2))
    assert delivered["status"] == "delivered"
    assert (await sample.deliver())["messages"][0] == delivered


@case("waha/noweb_message_revoked.json")
async def test_a_revocation_marks_its_message_and_makes_none(sample):
    original = await sample.post("waha/noweb_message_lid.json")
    (revoked,) = (await sample.deliver())["messages"]
    assert (*pick(revoked, "id", "body"), seconds_in(revoked["deleted_at"])) == (original["id"], "", 180)


async def hold_wahas_image(sample):
    """Let the provider have the sample's file, while its own webhook about it gets lost."""
    with patch.object(sample.number, "webhook_url", sample.file_origin):
        await sample.number.customer_sends_media(IARA, "image", PHOTO, "image/jpeg", message_id="3A5C000000000000B003")


@case("waha/gows_message_image.json")
async def test_an_image_is_fetched_from_the_channels_address_and_its_senders_device_is_dropped(sample):
    await hold_wahas_image(sample)
    state = await sample.deliver()
    (image,), (contact,) = state["messages"], state["contacts"]
    assert (*pick(image, "kind", "body"), contact["phone"]) == ("image", "Chegou assim", "5511995550102")
    assert (await download(sample.desk, image)).data == PHOTO


@case("waha/gows_message_edited.json")
async def test_an_edit_with_an_id_of_its_own_changes_the_caption(sample):
    await hold_wahas_image(sample)
    original = await sample.post("waha/gows_message_image.json")
    (edited,) = (await sample.deliver())["messages"]
    assert pick(edited, "id", "kind", "body") == (original["id"], "image", "Chegou assim, trincado")


@case("waha/gows_ack_group.json")
async def test_a_group_ack_changes_no_one_to_one_message(sample):
    await sample.sent_as(A003)
    before = await visible(sample.desk)
    assert await sample.deliver() == before


@case("waha/gows_status_broadcast.json")
async def test_a_story_is_ignored(sample):
    assert pick(await sample.deliver(), "contacts", "conversations", "messages") == ([], [], [])


@case("waha/session_status_failed.json", "evolution/connection_update_close.json")
async def test_a_dropped_session_marks_the_channel_and_changes_no_message(sample):
    ours = await sample.sent_as(A001)
    state = await sample.deliver()
    assert not (await sample.health())["is_connected"]
    assert (state["messages"][0], [n["kind"] for n in state["notices"]]) == (ours, ["channel_disconnected"])


@case("meta/message_text_reply.json")
async def test_a_quoting_text_with_escapes_opens_the_window_from_its_own_time(sample):
    ours = await sample.sent_as(E001)
    state = await sample.deliver()
    (reply, _, _), (contact,) = state["messages"], state["contacts"]
    assert pick(reply, "body", "quoted_message_id") == ("Pode ser amanhã às 9h? 🙂", ours["id"])
    assert identities(contact) == {"phone": IARA_DIALLED, "bsuid": "BR.10000000000000000101"}
    await sample.assert_window_ends_a_day_after(60)


@case("meta/message_bsuid_only.json")
async def test_a_user_with_only_a_bsuid_has_no_phone_and_is_answered_by_it(sample):
    (contact,) = (await sample.deliver())["contacts"]
    assert (contact["phone"], identities(contact)) == (None, {"bsuid": NINA})
    sample.number.enforces_window = False
    await sample.send("Abrimos")
    assert [(sent.chat, sent.phone) for sent in sample.number.sent] == [(NINA, None)]


@case("meta/message_image_forwarded.json")
async def test_a_forwarded_image_is_fetched_by_its_media_id_and_quotes_nothing(sample):
    sample.number.keep(Media("image", PHOTO, "image/jpeg", id="300000000000001"))
    (image,) = (await sample.deliver())["messages"]
    assert pick(image, "kind", "body", "quoted_external_id") == ("image", "Quero igual a este", None)
    assert (await download(sample.desk, image)).data == PHOTO


@case("meta/message_button_reply.json")
async def test_a_tap_shows_the_title_and_keeps_the_buttons_id(sample):
    (tap,) = (await sample.deliver())["messages"]
    assert pick(tap, "direction", "kind", "body", "button_id") == ("inbound", "button", "De manhã", "entrega_manha")


@case("meta/message_reaction_removed.json")
async def test_a_reaction_without_an_emoji_removes_the_earlier_one(sample):
    ours = await sample.sent_as(E001)
    assert (await sample.taken(sample.number.customer_reacts(IARA, E001, "🌻", sent_at=START)))["reactions"]
    assert (await sample.deliver())["messages"][:-1] == [ours]


@case("meta/message_edit.json")
async def test_an_edit_changes_the_originals_text(sample):
    original = await sample.post("meta/message_text_reply.json")
    (edited,) = (await sample.deliver())["messages"]
    assert pick(edited, "id", "body") == (original["id"], "Pode ser amanhã às 10h?")


@case("meta/status_sent_opaque.json")
async def test_a_status_finds_a_send_that_has_no_answer_by_our_own_id(sample):
    await sample.open()
    sample.number.fail_next(Fault.HANG_AFTER_SENDING)
    (ours,) = await sample.submit(body="Quando podemos entregar?")
    (sent,) = await sample.number.wait_for_sent(1)
    body = load(sample.name, "").replace(b"00000000-0000-4000-8000-000000000001", sent.reference.encode())
    found, _ = (await sample.deliver(body))["messages"]
    assert pick(found, "id", "status", "external_id") == (ours["id"], "sent", E001)


@case("meta/batch_two_numbers.json")
async def test_a_batch_for_two_numbers_gives_each_channel_its_own(sample):
    secret = sample.number.webhook_secret
    account = {"account_id": "200000000000002"}
    second = await Chat.connect(sample.desk, "meta", key="100000000000002", secret=secret, fields=account)
    await sample.sent_as(E001)
    await sample.deliver()
    (read, _), (placeholder, place) = await sample.thread(), await second.thread()
    assert (read["status"], seconds_in(read["read_at"])) == ("read", 40)
    assert (place["location"]["name"], placeholder["kind"]) == ("Portaria", "unsupported")


@pytest.mark.parametrize("sample", ["meta/batch_two_numbers.json"], indirect=True)
async def test_an_unknown_number_in_a_batch_does_not_block_the_other(sample):
    await sample.sent_as(E001)
    delivery = await sample.number.post(load(sample.name, ""))
    state = await visible(sample.desk)
    assert (delivery.status, len(json.loads(delivery.body)["problems"])) == (200, 2)
    assert ([m["status"] for m in state["messages"]], len(state["contacts"])) == (["read", "received"], 1)


@case("zernio/message_received_reply.json")
async def test_a_text_is_keyed_by_its_wamid_and_answered_in_its_conversation(sample):
    (message,) = (await sample.deliver())["messages"]
    assert message["external_id"] == "wamid.HBgMNTUzMTk1NTUwMTAxFQIAEhgUM0E1QzAwMDAwMDAwMDAwMEQwMjEA"
    assert pick(message, "body", "quoted_external_id") == ("Pode ser amanhã às 9h?", E021)
    sample.number.wire.participants["cccccccccccccccccccc0001"] = Peer(phone=IARA)
    sample.number.enforces_window = False
    await sample.send("Pode")
    assert [sent.chat for sent in sample.number.sent] == ["cccccccccccccccccccc0001"]


@case("zernio/message_received_bsuid_image.json")
async def test_an_image_with_no_text_and_no_phone_is_kept_under_its_bsuid(sample):
    sample.number.keep(Media("image", PHOTO, "image/jpeg", id="300000000000002"))
    state = await sample.deliver()
    (image,), (contact,) = state["messages"], state["contacts"]
    assert (contact["phone"], identities(contact)) == (None, {"bsuid": NINA})
    assert pick(image, "kind", "body") == ("image", "")
    assert (await download(sample.desk, image)).data == PHOTO


@case("zernio/message_read.json")
async def test_a_read_status_is_timed_by_its_own_time(sample):
    ours = await sample.sent_as(E021)
    read, _ = (await sample.deliver())["messages"]
    assert (*pick(read, "id", "status"), seconds_in(read["read_at"])) == (ours["id"], "read", 40)
