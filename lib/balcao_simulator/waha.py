"""WAHA's wire format: the webhooks and the send API of its NOWEB, WEBJS and GOWS engines."""

import hmac
import json
import secrets
import time
from abc import ABC, abstractmethod
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from aiohttp import web

from balcao_simulator.model import Fault, Redelivery
from balcao_simulator.number import Number
from balcao_simulator.provider import answer, encode, reset_connection
from balcao_simulator.wire import BUSINESS_LID, BUSINESS_NAME, BUSINESS_PHONE, Message, Origin, Peer, Receipt, Send

Json = dict[str, Any]

_ME = f"{BUSINESS_PHONE}@c.us"
_ACK_NAMES = {-1: "ERROR", 0: "PENDING", 1: "SERVER", 2: "DEVICE", 3: "READ", 4: "PLAYED"}
_ID_PREFIXES = {Origin.CUSTOMER: "3A5C", Origin.PHONE: "2A7D", Origin.API: "3EB0"}
_GOWS_RECEIPT_TYPES = {-1: "server-error", 3: "read", 4: "played"}


def _now_ms() -> int:
    return time.time_ns() // 1_000_000


def _ulid() -> str:
    value = _now_ms() << 80 | secrets.randbits(80)
    return "".join("0123456789abcdefghjkmnpqrstvwxyz"[value >> shift & 31] for shift in range(125, -1, -5))


def _rfc3339(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _chat(peer: Peer) -> str:
    return f"{peer.lid}@lid" if peer.lid else f"{peer.phone}@c.us"


def _jid(peer: Peer) -> str:
    """The chat as the protocol spells it inside `_data`."""
    return f"{peer.lid}@lid" if peer.lid else f"{peer.phone}@s.whatsapp.net"


def _phone_behind_lid(peer: Peer) -> str:
    return f"{peer.phone}@s.whatsapp.net" if peer.lid and peer.phone else ""


def _composite_id(message: Message) -> str:
    return f"{'true' if message.from_business else 'false'}_{_chat(message.peer)}_{message.id}"


def _push_name(message: Message) -> str | None:
    return BUSINESS_NAME if message.from_business else message.customer_name


def _ack(ack: int) -> Json:
    return {"ack": ack, "ackName": _ACK_NAMES[ack]}


def _shared_message(message: Message) -> Json:
    return {
        "id": _composite_id(message),
        "timestamp": int(message.at.timestamp()),
        "from": _chat(message.peer),
        "fromMe": message.from_business,
        "source": "api" if message.origin is Origin.API else "app",
        "body": message.text,
        "hasMedia": False,
        "media": None,
        **_ack(1 if message.from_business else 2),
        "location": None,
        "vCards": None,
        "replyTo": None,
    }


def _shared_receipt(receipt: Receipt) -> Json:
    message = receipt.message
    return {"id": _composite_id(message), "from": _chat(message.peer), "fromMe": True, **_ack(receipt.ack)}


class _Engine(ABC):
    """One session's wire. The envelope and the signature are the same on every engine."""

    name: str
    honours_chosen_id = True
    redelivery = Redelivery(retries=15, delay=2.0)

    def __init__(self, session: str) -> None:
        self.session = session

    @abstractmethod
    def message(self, message: Message) -> Json: ...

    @abstractmethod
    def receipt(self, receipt: Receipt) -> Json: ...

    @abstractmethod
    def send_response(self, message: Message) -> Json: ...

    def new_id(self, origin: Origin) -> str:
        # Not seeded: a restarted demo would repeat its ids, and its messages would be dropped as duplicates.
        return _ID_PREFIXES[origin] + secrets.token_hex(9 if origin is Origin.API else 8).upper()

    def message_event(self, message: Message) -> bytes:
        return self._envelope("message.any", self.message(message))

    def receipt_event(self, receipt: Receipt) -> bytes:
        return self._envelope("message.ack", self.receipt(receipt))

    def headers(self, body: bytes, secret: str) -> dict[str, str]:
        headers = {
            "Content-Type": "application/json",
            "X-Webhook-Request-Id": _ulid().upper(),
            "X-Webhook-Timestamp": str(_now_ms()),
        }
        if secret:
            headers["X-Webhook-Hmac"] = hmac.new(secret.encode(), body, "sha512").hexdigest()
            headers["X-Webhook-Hmac-Algorithm"] = "sha512"
        return headers

    def _envelope(self, event: str, payload: Json) -> bytes:
        return encode(
            {
                "id": f"evt_{_ulid()}",
                "timestamp": _now_ms(),
                "event": event,
                "session": self.session,
                "metadata": {},
                "me": {"id": _ME, "pushName": BUSINESS_NAME, "lid": f"{BUSINESS_LID}@lid"},
                "payload": payload,
                "engine": self.name,
                "environment": {"version": "2026.7.1", "engine": self.name, "tier": "CORE"},
            }
        )


class _Noweb(_Engine):
    name = "NOWEB"

    def message(self, message: Message) -> Json:
        payload = _shared_message(message)
        data = {
            "key": self._key(message),
            "messageTimestamp": payload["timestamp"],
            "pushName": _push_name(message),
            "message": {"conversation": message.text},
            "status": payload["ack"] + 1,  # Baileys counts from 0, WAHA from -1.
        }
        return payload | {"_data": data}

    def receipt(self, receipt: Receipt) -> Json:
        return _shared_receipt(receipt)

    def send_response(self, message: Message) -> Json:
        return {
            "key": self._key(message),
            "message": {"extendedTextMessage": {"text": message.text}},
            "messageTimestamp": str(int(message.at.timestamp())),
            "status": "PENDING",
        }

    def _key(self, message: Message) -> Json:
        key: Json = {"remoteJid": _jid(message.peer), "fromMe": message.from_business, "id": message.id}
        if message.peer.lid:
            key["addressingMode"] = "lid"
        if phone := _phone_behind_lid(message.peer):
            key["remoteJidAlt"] = phone
        return key


class _Webjs(_Engine):
    name = "WEBJS"
    honours_chosen_id = False

    def message(self, message: Message) -> Json:
        payload, chat = _shared_message(message), _chat(message.peer)
        sender, recipient = (_ME, chat) if message.from_business else (chat, _ME)
        data = {
            "id": {"fromMe": message.from_business, "remote": chat, "id": message.id, "_serialized": payload["id"]},
            "type": "chat",
            "t": payload["timestamp"],
            "notifyName": _push_name(message),
        }
        return payload | {"from": sender, "to": recipient, "vCards": [], **_ack(1), "_data": data}

    def receipt(self, receipt: Receipt) -> Json:
        # The whole message is repeated, so `timestamp` is the message's and not the receipt's.
        return self.message(receipt.message) | _ack(receipt.ack)

    def send_response(self, message: Message) -> Json:
        payload = self.message(message)
        kept = {field: payload[field] for field in ("_data", "body", "timestamp", "from", "to", "fromMe", "hasMedia")}
        return kept | {"id": payload["_data"]["id"], "ack": 0, "type": "chat"}


class _Gows(_Engine):
    name = "GOWS"

    def message(self, message: Message) -> Json:
        return _shared_message(message) | {"to": None, "participant": None, "_data": self._data(message)}

    def receipt(self, receipt: Receipt) -> Json:
        jid = _jid(receipt.message.peer)
        data = {
            "Chat": jid,
            "Sender": jid,
            "IsFromMe": False,
            "IsGroup": False,
            "MessageIDs": [receipt.message.id],
            "Timestamp": _rfc3339(receipt.at),
            "Type": _GOWS_RECEIPT_TYPES.get(receipt.ack, ""),
        }
        return _shared_receipt(receipt) | {"to": None, "participant": None, "_data": data}

    def send_response(self, message: Message) -> Json:
        return {"id": _composite_id(message), "_data": self._data(message)}

    def _data(self, message: Message) -> Json:
        jid, phone = _jid(message.peer), _phone_behind_lid(message.peer)
        if message.from_business:
            sender, sender_alt, recipient_alt = f"{BUSINESS_PHONE}@s.whatsapp.net", "", phone
        else:
            # A sender is named with its device, which a reader has to drop.
            sender, sender_alt, recipient_alt = jid.replace("@", ":7@"), phone.replace("@", ":7@"), ""
        info = {
            "Chat": jid,
            "Sender": sender,
            "SenderAlt": sender_alt,
            "RecipientAlt": recipient_alt,
            "IsFromMe": message.from_business,
            "IsGroup": False,
            "ID": message.id,
            "PushName": _push_name(message) or "",
            "Timestamp": _rfc3339(message.at),
        }
        return {"Info": info, "Message": {"conversation": message.text}}


_ENGINES: dict[str, type[_Noweb | _Webjs | _Gows]] = {"NOWEB": _Noweb, "WEBJS": _Webjs, "GOWS": _Gows}


class Waha:
    """WAHA's API. Each API key stands for one installation, so two keys can each have a session of the same name."""

    def __init__(self) -> None:
        self.numbers: list[Number] = []

    def wire(self, key: str, engine: str) -> _Engine:
        if engine not in _ENGINES:
            raise ValueError(f"unknown WAHA engine {engine!r}; choose from {', '.join(_ENGINES)}")
        return _ENGINES[engine](key)

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/api/sendText", self._send_text)]

    async def _send_text(self, request: web.Request) -> web.Response:
        body = _parse(await request.read())
        api_key, session = request.headers.get("X-Api-Key"), body.get("session")
        named = [number for number in self.numbers if number.key == session]
        number = next((each for each in named if each.api_key == api_key), None)

        if number is None and (named or all(each.api_key != api_key for each in self.numbers)):
            for each in named:
                await each.refuse_send()
            return _unauthorized()
        if problems := _problems(body):
            if number is not None:
                await number.refuse_send()
            return answer(400, {"message": problems, "error": "Bad Request", "statusCode": 400})
        if number is None:
            return answer(422, {"error": f'Session "{session}" does not exist', "session": session})
        return await _send(request, body, number)


async def _send(request: web.Request, body: Json, number: Number) -> web.Response:
    engine = number.wire
    if not isinstance(engine, _Engine):
        raise TypeError(f"number {number.key!r} is not a WAHA session")
    user, _, server = body["chatId"].partition("@")
    peer = Peer(lid=user) if server == "lid" else Peer(phone=user)
    chosen_id = body.get("id") if engine.honours_chosen_id else None
    outcome = await number.take_send(Send(body["chatId"], peer, body["text"], chosen_id))

    match outcome.fault:
        case Fault.UNAUTHORIZED:
            return _unauthorized()
        case Fault.BARRED:
            return _server_error(request, body, "2 UNKNOWN: server returned error 463")
        case Fault.ERROR_AFTER_SENDING:
            return _server_error(request, body, "Timed Out")
        case Fault.DROP_AFTER_SENDING:
            return reset_connection(request)
        case Fault.NO_ID:
            return answer(201, {})
    if outcome.message is None:
        error = "Session status is not as expected. Try again later or restart the session"
        return answer(422, {"error": error, "session": number.key, "status": "FAILED", "expected": ["WORKING"]})
    # The response names the chat as it was addressed, even when the webhooks will name it by LID.
    return answer(201, engine.send_response(replace(outcome.message, peer=peer)))


def _parse(raw: bytes) -> Json:
    try:
        body = json.loads(raw)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _problems(body: Json) -> list[str]:
    fields = ["session", "chatId", "text"] + (["id"] if body.get("id") is not None else [])
    problems = [f"{field} must be a string" for field in fields if not isinstance(body.get(field), str)]
    return problems + (["chatId should not be empty"] if body.get("chatId") == "" else [])


def _unauthorized() -> web.Response:
    return answer(401, {"message": "Unauthorized", "statusCode": 401})


def _server_error(request: web.Request, body: Json, reason: str) -> web.Response:
    return answer(
        500,
        {
            "statusCode": 500,
            "timestamp": _rfc3339(datetime.now(UTC)),
            "exception": {"name": "Error", "message": reason},
            "request": {"path": request.path, "method": request.method, "body": body},
        },
    )
