"""WAHA, with its WEBJS, NOWEB and GOWS engines."""

import secrets
from collections.abc import Iterable, Mapping
from typing import Any

from balcao_ingest.providers.facts import Ack, Customer, Incoming, Item, Receipt
from balcao_ingest.providers.http import Http
from balcao_ingest.providers.interface import UNKNOWN, Accepted, Account, Outcome, Outgoing, Refused, TryLater
from balcao_ingest.providers.reading import (
    MAX_ID_LENGTH,
    Malformed,
    dig,
    id_at,
    identities_of,
    is_customer_chat,
    moment,
    signed_with,
    text_at,
)


class Waha:
    official_url: str | None = None

    def verify(self, account: Account, headers: Mapping[str, str], body: bytes) -> bool:
        return signed_with(account.webhook_secret, body, "sha512", headers.get("x-webhook-hmac"))

    def parse(self, payload: Any) -> Iterable[Item]:
        event = id_at(payload, "event")
        read = {"message": _message, "message.any": _message, "message.ack": _ack}.get(event)
        if read and (fact := read(payload)):
            yield Item(text_at(payload, "session"), fact)

    def new_reference(self) -> str:
        # The form of WhatsApp Web's own ids. NOWEB and GOWS use it as the message's id, and WEBJS ignores it.
        return "3EB0" + secrets.token_hex(9).upper()

    async def send(self, http: Http, account: Account, message: Outgoing) -> Outcome:
        request = {"session": account.key, "chatId": message.address, "text": message.body, "id": message.reference}
        answer = await http.post(f"{account.base_url}/api/sendText", {"X-Api-Key": account.api_key}, request)
        body = answer.json()
        if 200 <= answer.status < 300:
            sent = text_at(body, "key", "id") or text_at(body, "id", "id") or text_at(body, "id", "_serialized")
            sent = sent or text_at(body, "id")
            return Accepted(_raw_id(sent)) if sent and len(sent) <= MAX_ID_LENGTH else UNKNOWN
        if answer.status in (401, 403):
            return Refused("channel_unauthorized")
        if answer.status == 429 or (answer.status == 422 and dig(body, "expected")):
            return TryLater()
        if 300 <= answer.status < 500 and answer.status != 408:
            return Refused("rejected")
        # Only the exception is searched: the rest of the answer repeats the attendant's text.
        exception = str(dig(body, "exception"))
        if "server returned error 463" in exception or "server returned error 475" in exception:
            return Refused("channel_restricted")
        return UNKNOWN


def _raw_id(composite: str) -> str:
    """`true_<chat>_<raw id>`, and in a group a fourth part after it."""
    parts = composite.split("_")
    return parts[2] if len(parts) >= 3 and parts[0] in ("true", "false") and parts[2] else composite


def _message(envelope: Any) -> Incoming | None:
    payload = dig(envelope, "payload")
    chat = id_at(envelope, "payload", "from")
    if dig(payload, "fromMe") is True or not is_customer_chat(chat):
        return None
    data = dig(payload, "_data")
    phone, lid = identities_of(chat, text_at(data, "key", "remoteJidAlt"), text_at(data, "Info", "SenderAlt"))
    if not (phone or lid):
        raise Malformed("payload.from is not a person's id")
    name = text_at(data, "notifyName") or text_at(data, "pushName") or text_at(data, "Info", "PushName")
    address = f"{lid}@lid" if chat.endswith("@lid") else f"{phone}@c.us"
    # On WEBJS a location's body is its thumbnail.
    body = "" if dig(payload, "location") else text_at(payload, "body") or ""
    return Incoming(
        external_id=_raw_id(id_at(envelope, "payload", "id")),
        customer=Customer(address, phone=phone, lid=lid, name=name),
        kind="text" if body and not dig(payload, "hasMedia") and not dig(payload, "vCards") else "unsupported",
        body=body,
        sent_at=moment(dig(payload, "timestamp")),
    )


def _ack(envelope: Any) -> Receipt | None:
    payload = dig(envelope, "payload")
    composite = id_at(envelope, "payload", "id")
    # An ack that is not from us says that the business read the customer's message.
    if dig(payload, "fromMe") is False or "@g.us" in composite or "@broadcast" in composite:
        return None
    ack = dig(payload, "ack")
    if type(ack) is not int or not Ack.ERROR <= ack <= Ack.PLAYED:
        raise Malformed("payload.ack is not a number from -1 to 4")
    raw_id = _raw_id(composite)
    # Only GOWS gives the ack's own time. WEBJS's `timestamp` is the message's.
    return Receipt(raw_id, Ack(ack), moment(dig(payload, "_data", "Timestamp")), reference=raw_id)
