import hmac
from datetime import UTC, datetime
from typing import Any

import jwt
import pytest

from balcao_simulator import Number
from tests.simulator.callers import Caller, at, greeted
from tests.simulator.rig import FILE, PHONE, Rig

NOON = datetime(2026, 10, 26, 12, tzinfo=UTC)
BSUID = "BR.10000000000000000103"
VALUE = "entry.0.changes.0.value"
ITEM = f"{VALUE}.messages.0"

ACTS = {
    "reply": lambda n: n.customer_writes(PHONE, "Sim", quoting="A1", sent_at=NOON),
    "hidden": lambda n: n.customer_writes(None, "Oi", lid="101", bsuid=BSUID),
    "image": lambda n: n.customer_sends_media(PHONE, "image", FILE, "image/png", caption="Veja"),
    "location": lambda n: n.customer_sends_location(PHONE, -23.5, -46.6, place="Portaria"),
    "cards": lambda n: n.customer_sends_contacts(PHONE, ("Ana", "5511"), ("Bia", "5512")),
    "tap": lambda n: n.customer_taps(PHONE, "De manhã", "manha"),
    "unknown": lambda n: n.customer_sends_unknown(PHONE),
    "reaction": lambda n: n.customer_reacts(PHONE, "A1", "🌻"),
    "removal": lambda n: n.customer_reacts(PHONE, "A1", ""),
    "edit": lambda n: n.customer_edits(PHONE, "FIRST", "Olá"),
    "deletion": lambda n: n.customer_deletes(PHONE, "FIRST"),
    "group": lambda n: n.customer_writes_in_group(PHONE, "Oi", message_id="G1"),
    "typed": lambda n: n.business_types(PHONE, "Bom dia"),
    "down": Number.disconnect,
    "up": Number.reconnect,
}

SHAPES: dict[str, dict[str, dict[str, Any]]] = {
    "waha": {
        "reply": {"payload.replyTo.id": "A1", "payload.body": "Sim"},
        "hidden": {"payload.from": "101@lid"},
        "image": {"payload.hasMedia": True, "payload.media.mimetype": "image/png", "payload.body": "Veja"},
        "location": {"payload.location.latitude": -23.5},
        "cards": {"payload.vCards.1": "BEGIN:VCARD\nVERSION:3.0\nFN:Bia\nTEL;type=CELL;waid=5512:+5512\nEND:VCARD"},
        "tap": {"payload.body": "De manhã"},
        "unknown": {"payload.hasMedia": False, "payload.location": None},
        "reaction": {"event": "message.reaction", "payload.reaction.messageId": f"true_{PHONE}@c.us_A1"},
        "removal": {"payload.reaction.text": ""},
        "edit": {"event": "message.edited", "payload.editedMessageId": "FIRST", "payload.body": "Olá"},
        "deletion": {"event": "message.revoked", "payload.revokedMessageId": "FIRST"},
        "group": {"payload.id": f"false_120363000000000001@g.us_G1_{PHONE}@c.us"},
        "typed": {"payload.fromMe": True, "payload.source": "app"},
        "down": {"event": "session.status", "payload.status": "FAILED"},
        "up": {"payload.status": "WORKING", "payload.statuses.1.status": "FAILED"},
    },
    "meta": {
        "reply": {f"{ITEM}.context.id": "A1", f"{ITEM}.timestamp": "1793016000", f"{ITEM}.from": PHONE},
        "hidden": {f"{ITEM}.from_user_id": BSUID, f"{VALUE}.contacts.0": {"profile": {}, "user_id": BSUID}},
        "image": {f"{ITEM}.image.caption": "Veja", f"{VALUE}.metadata.phone_number_id": "loja"},
        "location": {f"{ITEM}.location": {"latitude": -23.5, "longitude": -46.6, "name": "Portaria"}},
        "cards": {f"{ITEM}.contacts.1.phones.0.wa_id": "5512"},
        "tap": {f"{ITEM}.interactive.button_reply": {"id": "manha", "title": "De manhã"}},
        "unknown": {f"{ITEM}.type": "unsupported", f"{ITEM}.errors.0.code": 131051},
        "reaction": {f"{ITEM}.reaction.emoji": "🌻"},
        "removal": {f"{ITEM}.reaction": {"message_id": "A1"}},
        "edit": {f"{ITEM}.edit.original_message_id": "FIRST", f"{ITEM}.edit.message.text.body": "Olá"},
        "deletion": {f"{ITEM}.revoke.original_message_id": "FIRST"},
        "group": {f"{ITEM}.group_id": "120363000000000001"},
        "typed": {"entry.0.changes.0.field": "smb_message_echoes", f"{VALUE}.message_echoes.0.to": PHONE},
        "down": {VALUE: {"event": "ACCOUNT_OFFBOARDED"}, "entry.0.id": "waba"},
        "up": {VALUE: {"event": "ACCOUNT_RECONNECTED"}},
    },
    "zernio": {
        "reply": {"metadata.quotedMessageId": "A1", "message.sentAt": "2026-10-26T12:00:00.000Z"},
        "hidden": {"message.sender.id": BSUID, "message.sender.phoneNumber": None},
        "image": {"message.attachments.0.type": "image", "message.text": "Veja", "account.id": "loja"},
        "location": {"metadata.location.latitude": -23.5},
        "cards": {"metadata.contacts.1.name.formatted_name": "Bia"},
        "tap": {"metadata.interactiveId": "manha", "message.text": "De manhã"},
        "unknown": {"metadata.unsupported.code": 131051},
        "reaction": {"reaction.action": "added", "reaction.platformMessageId": "A1"},
        "removal": {"reaction.action": "removed"},
        "typed": {"message.source": "whatsapp_business_app", "conversation.participantId": PHONE},
        "down": {"event": "account.disconnected", "account.accountId": "loja"},
        "up": {"event": "account.connected"},
    },
    "evolution": {
        "reply": {"data.contextInfo.stanzaId": "A1", "data.message": {"conversation": "Sim"}, "apikey": "api-key"},
        "hidden": {"data.key.remoteJid": "101@lid"},
        "image": {"data.messageType": "imageMessage", "data.message.imageMessage.caption": "Veja"},
        "location": {"data.message.locationMessage.degreesLatitude": -23.5},
        "cards": {"data.message.contactsArrayMessage.contacts.1.displayName": "Bia"},
        "tap": {"data.message.templateButtonReplyMessage.selectedId": "manha"},
        "unknown": {"data.messageType": "hologramMessage"},
        "reaction": {"data.message.reactionMessage.key.id": "A1"},
        "removal": {"data.message.reactionMessage.text": ""},
        "edit": {"event": "messages.edited", "data.key.id": "FIRST", "data.editedMessage.conversation": "Olá"},
        "deletion": {"event": "messages.delete", "data.id": "FIRST"},
        "group": {"data.key.remoteJid": "120363000000000001@g.us"},
        "typed": {"event": "messages.upsert", "data.key.fromMe": True},
        "down": {"event": "connection.update", "data.state": "close"},
        "up": {"data.state": "open"},
    },
}


@pytest.mark.parametrize(
    ("provider", "engine"), [*((name, "NOWEB") for name in SHAPES), ("waha", "WEBJS"), ("waha", "GOWS")]
)
async def test_each_act_is_posted_in_the_providers_shape_or_not_at_all(rig: Rig, provider: str, engine: str) -> None:
    caller = await greeted(rig, provider, engine=engine, account_id="waba")
    can, posted = caller.number.capabilities, {}
    for name, act in ACTS.items():
        caller.hooks.clear()
        assert (await act(caller.number)).status == 200
        if caller.hooks:
            posted[name] = {path: at(caller.last, path) for path in SHAPES[provider][name]}
    assert posted == SHAPES[provider]
    assert [name in posted for name in ("edit", "deletion", "group")] == [
        can.has_edits,
        can.has_deletions,
        can.has_groups,
    ]


async def test_a_webhook_carries_its_providers_proof_unless_the_secret_is_empty(caller: Caller) -> None:
    body = '{"ping":"olá"}'.encode()
    sha256 = "73fcd41071716c7ec4817e50ccc8a9c8c4c6ca9f798c368d3462a5ec370157e2"
    header, proof = {
        "waha": ("X-Webhook-Hmac", hmac.new(b"example-secret", body, "sha512").hexdigest()),
        "meta": ("X-Hub-Signature-256", f"sha256={sha256}"),
        "zernio": ("X-Zernio-Signature", sha256),
        "evolution": ("X-Webhook-Secret", "example-secret"),
    }[caller.provider]
    await caller.number.post(body)
    await caller.number.post(b"\xff", secret="")
    assert [hook.headers.get(header) for hook in caller.hooks] == [proof, None]


async def test_evolution_can_prove_itself_with_a_jwt(rig: Rig) -> None:
    caller = await greeted(rig, "evolution", jwt=True)
    await caller.number.post(b"{}", secret="s" * 32)
    [hook] = caller.hooks
    claims = jwt.decode(hook.headers["Authorization"].removeprefix("Bearer "), "s" * 32, ["HS256"])
    assert (claims["app"], claims["action"], claims["exp"] - claims["iat"]) == ("evolution", "webhook", 600)
    assert "X-Webhook-Secret" not in hook.headers


async def test_only_evolution_gives_up_on_a_401(caller: Caller) -> None:
    caller.rig.receiver.statuses.append(401)
    delivery = await caller.number.customer_writes(PHONE, "Oi", retry=True)
    assert delivery.status == (401 if caller.provider == "evolution" else 200)


async def test_the_handshake_returns_the_receivers_answer(rig: Rig) -> None:
    number = (await greeted(rig, "meta")).number
    assert (await number.handshake("right", "42")).body == b"42"
    assert (await number.handshake("wrong")).status == 403


async def test_a_call_that_makes_no_sense_is_refused(caller: Caller) -> None:
    number: Any = caller.number
    foreign = {"bsuid": BSUID} if number.capabilities.has_lids else {"lid": "101"}
    with pytest.raises(ValueError, match="needs a phone"):
        await number.customer_writes(None, "Oi", **foreign)
    with pytest.raises(TypeError, match="qouting"):
        await number.customer_writes(PHONE, "Oi", qouting="A1")
    with pytest.raises(ValueError, match="media kind"):
        await number.customer_sends_media(PHONE, "gif", FILE, "image/gif")
