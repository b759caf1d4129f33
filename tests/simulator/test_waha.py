import re
from datetime import UTC, datetime
from typing import Any

import pytest

from balcao_simulator import ReceiptPlan, SentMessage
from tests.simulator.rig import CHAT, PHONE, Rig

ENGINES = ["NOWEB", "WEBJS", "GOWS"]
BUSINESS = "5511995550100@c.us"
LID = "100000000000101@lid"
NOON = datetime(2026, 10, 26, 12, tzinfo=UTC)


def at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value[key]
    return value


@pytest.mark.parametrize(
    ("engine", "name_path"), [("NOWEB", "pushName"), ("WEBJS", "notifyName"), ("GOWS", "Info.PushName")]
)
async def test_incoming_message(rig: Rig, engine: str, name_path: str) -> None:
    delivery = await rig.number(engine).customer_writes(f"+{PHONE}", "Oi", name="Iara", sent_at=NOON)
    [hook] = rig.receiver.hooks
    assert re.fullmatch(r"evt_[0-9a-z]{26}", hook.event["id"])
    assert (hook.event["event"], hook.event["session"], hook.event["engine"]) == ("message.any", "girassol", engine)
    expected = {"id": f"false_{CHAT}_{delivery.message_id}", "from": CHAT, "fromMe": False, "timestamp": 1793016000}
    assert expected.items() <= hook.payload.items()
    assert at(hook.payload["_data"], name_path) == "Iara"


@pytest.mark.parametrize(
    ("engine", "parties"),
    [("NOWEB", {"from": CHAT}), ("WEBJS", {"from": BUSINESS, "to": CHAT}), ("GOWS", {"from": CHAT, "to": None})],
)
async def test_own_messages_and_receipts(rig: Rig, engine: str, parties: dict[str, str | None]) -> None:
    number = rig.number(engine)
    number.echoes, number.receipts = True, ReceiptPlan((3,))
    typed = await number.business_types(PHONE, "Bom dia")
    await rig.send()
    await number.settled()

    [sent] = number.sent
    payloads = from_phone, echo, receipt = [hook.payload for hook in rig.receiver.hooks]
    assert (from_phone["id"], from_phone["source"]) == (f"true_{CHAT}_{typed.message_id}", "app")
    assert (echo["id"], echo["source"], echo["body"]) == (f"true_{CHAT}_{sent.id}", "api", "Olá")
    assert (receipt["id"], receipt["ack"], receipt["ackName"]) == (echo["id"], 3, "READ")
    for payload in payloads:
        assert payload["fromMe"] is True
        assert {key: payload[key] for key in ("from", "to") if key in payload} == parties


async def test_only_gows_gives_a_receipt_its_own_time(rig: Rig) -> None:
    for engine in ENGINES:
        number = rig.number(engine, key=engine)
        await number.business_types(PHONE, "Bom dia", sent_at=NOON.replace(year=2020), message_id="A1")
        await number.send_receipt("A1", 3)
    noweb, webjs, gows = [hook.payload for hook in rig.receiver.hooks[1::2]]
    assert set(noweb) == {"id", "from", "fromMe", "ack", "ackName"}
    assert (webjs["timestamp"], webjs["body"]) == (NOON.replace(year=2020).timestamp(), "Bom dia")
    assert (gows["_data"]["MessageIDs"], gows["_data"]["Type"]) == (["A1"], "read")
    assert datetime.fromisoformat(gows["_data"]["Timestamp"]).year > 2020


@pytest.mark.parametrize(
    ("engine", "path", "phone"),
    [
        ("NOWEB", "key.remoteJidAlt", f"{PHONE}@s.whatsapp.net"),
        ("GOWS", "Info.SenderAlt", f"{PHONE}:7@s.whatsapp.net"),
    ],
)
async def test_a_lid_names_the_chat_from_then_on(rig: Rig, engine: str, path: str, phone: str) -> None:
    number = rig.number(engine)
    await number.customer_writes(PHONE, "Oi", lid=LID)
    _, response = await rig.send(id="A1")
    await number.send_receipt(number.sent[0], 2)
    incoming, receipt = [hook.payload for hook in rig.receiver.hooks]
    assert (incoming["from"], at(incoming["_data"], path)) == (LID, phone)
    assert LID not in str(response)
    assert receipt["id"] == f"true_{LID}_A1"


async def test_webjs_hides_the_phone_behind_a_lid(rig: Rig) -> None:
    await rig.number("WEBJS").customer_writes(PHONE, "Oi", lid=LID)
    assert PHONE.encode() not in rig.receiver.hooks[0].body


@pytest.mark.parametrize(
    ("engine", "path", "form"),
    [
        ("NOWEB", "key.id", "{}"),
        ("WEBJS", "id.id", "{}"),
        ("WEBJS", "id._serialized", f"true_{CHAT}_{{}}"),
        ("GOWS", "id", f"true_{CHAT}_{{}}"),
    ],
)
async def test_send_response(rig: Rig, engine: str, path: str, form: str) -> None:
    number = rig.number(engine)
    status, response = await rig.send()
    [sent] = await number.wait_for_sent(1)
    assert (status, at(response, path)) == (201, form.format(sent.id))
    assert sent == SentMessage(sent.id, CHAT, "Olá", PHONE)


@pytest.mark.parametrize("engine", ENGINES)
async def test_a_chosen_id_is_never_suppressed_and_webjs_ignores_it(rig: Rig, engine: str) -> None:
    number = rig.number(engine)
    await rig.send(id="A1")
    await rig.send(id="A1")
    assert [sent.id == "A1" for sent in number.sent] == [engine != "WEBJS"] * 2


@pytest.mark.parametrize(
    ("fields", "status", "calls"),
    [
        ({"api_key": "wrong"}, 401, 1),
        ({"api_key": "wrong", "session": "other"}, 401, 0),
        ({"session": "other"}, 422, 0),
        ({"session": ["girassol"]}, 400, 0),
        ({"text": None}, 400, 1),
        ({"chatId": ""}, 400, 1),
        ({"id": 7}, 400, 1),
    ],
)
async def test_refusals(rig: Rig, fields: dict[str, Any], status: int, calls: int) -> None:
    number = rig.number()
    assert (await rig.send(**fields))[0] == status
    assert (number.calls, number.sent) == (calls, [])


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff"])
async def test_a_body_that_is_no_json_object_is_a_400(rig: Rig, body: bytes) -> None:
    rig.number()
    assert (await rig.call(body))[0] == 400


async def test_api_keys_keep_sessions_of_one_name_apart(rig: Rig) -> None:
    first, second = rig.number(), rig.number(api_key="second")
    await rig.send(api_key="second")
    assert (first.calls, second.calls) == (0, 1)
