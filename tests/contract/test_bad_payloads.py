"""Whatever a signed webhook holds, it is answered and harms nothing. The `mesh` fixture fails on a logged error."""

import asyncio
import itertools
import json
import random

import pytest

from tests.contract.chats import PROVIDERS, on, pick, visible
from tests.contract.mutations import corpus, encoded, mutated, soiled_everywhere, soiled_in_turn
from tests.contract.samples import load, sample_chat
from tests.support.waiting import eventually

MUTATIONS = 250
_AT_ONCE = 50

each_provider = pytest.mark.parametrize("provider", PROVIDERS)


async def in_waves(calls):
    calls, results = iter(calls), []
    while wave := list(itertools.islice(calls, _AT_ONCE)):
        results += await asyncio.gather(*wave)
    return results


async def post_all(chat, bodies):
    deliveries = await in_waves(chat.number.post(body) for body in bodies)
    assert [body for body, delivery in zip(bodies, deliveries, strict=True) if delivery.status != 200] == []
    return [json.loads(delivery.body) for delivery in deliveries]


async def everything_once_fetched(desk):
    async def nothing_to_fetch():
        return all(row["state"] != "pending" for row in await desk.rows("ingest.media"))

    await eventually(nothing_to_fetch)
    return await visible(desk)


@each_provider
async def test_mutated_payloads_always_get_200_and_leave_a_desk_that_can_be_read(desk, provider):
    chat, payloads, rng = await sample_chat(desk, provider), await corpus(desk.simulator, provider), random.Random(3)
    bodies = [encoded(mutated(rng.choice(payloads), rng), rng.choice(["", n])) for n in range(MUTATIONS)]
    bodies += [body[: rng.randrange(len(body))] for body in bodies[:20]]
    answers = await post_all(chat, [*map(encoded, payloads), *bodies])
    assert any(answer["problems"] for answer in answers[len(payloads) : -20])
    assert len((await everything_once_fetched(desk))["messages"]) > MUTATIONS / 20


@each_provider
async def test_nul_in_every_key_and_string_changes_nothing_that_is_shown(desk, other_desk, provider):
    payloads, shown = await corpus(desk.simulator, provider), []
    for each, dirt in ((desk, ""), (other_desk, "\0")):
        chat = await sample_chat(each, provider)
        answers = [json.loads((await chat.number.post(encoded(soiled_everywhere(p, dirt)))).body) for p in payloads]
        state = await everything_once_fetched(each)
        fields = ("kind", "body", "status", "location", "cards", "button_id", "reactions", "quoted_external_id")
        messages = {message["external_id"]: pick(message, *fields) for message in state["messages"]}
        shown.append((messages, [c["name"] for c in state["contacts"]], [answer["problems"] for answer in answers]))
    assert shown[0] == shown[1]
    assert len(shown[0][0]) >= 6
    stored = await chat.admin.get(f"/webhooks/{answers[0]['webhook_id']}")
    assert json.loads(stored["body"]).keys() >= {key + "\0" for key in payloads[0] if key != "apikey"}


@each_provider
async def test_a_lone_surrogate_in_any_key_or_string_is_stored_cleanly_and_can_be_inspected(desk, provider):
    chat, payloads = await sample_chat(desk, provider), await corpus(desk.simulator, provider)
    bodies = [encoded(soiled, n) for n, soiled in enumerate(soiled_in_turn(payloads, "\ud83d\0"))]
    answers = await post_all(chat, bodies)
    stored = await in_waves(chat.admin.get(f"/webhooks/{answer['webhook_id']}") for answer in answers)
    for body, answer, webhook in zip(bodies, answers, stored, strict=True):
        assert json.loads(webhook["body"]) | {"apikey": ""} == json.loads(body) | {"apikey": ""}
        assert webhook["problems"] == answer["problems"]
    shown = json.dumps(await everything_once_fetched(desk), ensure_ascii=False)
    assert "Rua das Flores, 1\ufffd" in shown
    assert "\\u0000" not in shown


@each_provider
async def test_raw_nul_and_bytes_that_are_not_utf8_are_stored_cleanly_and_can_be_inspected(desk, provider):
    chat = await sample_chat(desk, provider)
    payload = next(each for each in await corpus(desk.simulator, provider) if "Rua das Flores" in str(each))
    delivery = await chat.number.post(encoded(payload).replace(b"Portaria", b"Por\0ta\xffria"))
    (message,) = await chat.thread()
    assert message["location"]["name"] == "Porta\ufffdria"
    stored = await chat.admin.get(f"/webhooks/{json.loads(delivery.body)['webhook_id']}")
    assert "Por\0ta\ufffdria" in stored["body"]


@on()
async def test_an_oversized_body_gets_413_and_a_deeply_nested_one_is_kept_unread(chat):
    assert (await chat.number.post(b" " * ((4 << 20) + 1))).status == 413
    assert await chat.admin.all("/webhooks", "webhooks") == []
    nested = [b"[" * depth + b"]" * depth for depth in (65, 500_000)] + [b'{"a":' * 100_000]
    answers = await post_all(chat, nested)
    assert [answer["problems"] for answer in answers] == [["nested more than 64 levels deep"]] * len(nested)
    assert (await chat.open("Ainda aí?"))["body"] == "Ainda aí?"


async def test_a_bad_item_at_any_level_of_metas_batch_fails_alone(desk):
    chat = await sample_chat(desk, "meta")
    batch = json.loads(load("meta/message_text_reply.json", ""))
    (entry,) = batch["entry"]
    (change,) = entry["changes"]
    (message,) = change["value"]["messages"]
    first, last = (message | {"id": text, "text": {"body": text}} for text in ("primeira", "última"))
    change["value"] |= {"messages": [first, message | {"id": None}, 7, last], "statuses": [{"status": "read"}]}
    entry["changes"] = [{"field": "messages"}, change]
    batch["entry"] = [{"changes": 7}, entry]

    (answer,) = await post_all(chat, [encoded(batch)])
    assert await chat.bodies() == ["primeira", "última"]
    assert len(answer["problems"]) == 5
    listed = await chat.admin.all("/webhooks", "webhooks", has_problems="true")
    assert [pick(webhook, "id", "problems") for webhook in listed] == [pick(answer, "webhook_id", "problems")]
