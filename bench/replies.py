"""Agents' replies, from the request until a simulated provider has them."""

import itertools
import secrets
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence

import orjson

from balcao_simulator import Simulator
from balcao_simulator.line import HISTORY
from balcao_simulator.number import Number
from bench import load
from bench.desk import Desk, Member, expect, sql
from bench.figures import Figures

_CONNECTIONS = 16
_LONE_RATE = 5
_MOST_REPLIES = 500
# The most that a channel allows, so that its pace is not what is measured.
_PER_MINUTE = 60_000


async def replies(desk: Desk, figures: Figures, seconds: float) -> None:
    await desk.log_agents_in()
    agents = {agent.id: agent for agent in desk.agents}
    # Twice each, so that a conversation has two in the outbox and their order can go wrong.
    held = [(row["id"], agents[row["owner"]]) for row in await desk.ask(sql.live) if row["owner"] for _ in range(2)]
    most = min(int(seconds * (_LONE_RATE + _MOST_REPLIES)), HISTORY)
    texts = [f"Seu pedido {place} saiu para entrega." for place in range(most)]
    requests = [_request(desk, text, *where) for text, where in zip(texts, itertools.cycle(held))]
    few = int(seconds * _LONE_RATE)
    async with Simulator() as simulator:
        numbers = [await _connect(desk, simulator, key) for key in desk.numbers]
        await desk.caught_up()
        lone = await load.at_rate(desk.site.url, requests[:few], rate=_LONE_RATE, connections=1)
        await desk.until(sql.outbox_is_empty)
        before = desk.site.processor_seconds()
        many = await load.flat_out(desk.site.url, requests[few:], connections=_CONNECTIONS, seconds=seconds)
        await desk.until(sql.outbox_is_empty)
        ended, after = await desk.caught_up(), desk.site.processor_seconds()

    count = len(many.statuses)
    expect({*lone.statuses, *many.statuses}, {200}, "statuses of replies")
    arrived = await _check(desk, numbers, texts[: few + count])
    figures.values["lone_reply_ms"] = statistics.median(
        (arrived[text] - due) * 1000 for text, due in zip(texts, lone.due, strict=False)
    )
    figures.values["replies_rate"] = count / (ended - many.due[0])
    figures.add_costs("replies", before, after, count)


def _request(desk: Desk, text: str, conversation_id: str, agent: Member) -> bytes:
    body = orjson.dumps({"body": text, "idempotency_key": secrets.token_hex(16)})
    headers = agent.headers | {"Content-Type": "application/json"}
    return load.request(desk.site.url, "POST", f"/api/v1/conversations/{conversation_id}/messages", headers, body)


async def _connect(desk: Desk, simulator: Simulator, channel_id: str) -> Number:
    """It is given no address for webhooks, so it posts no receipts."""
    known, key = desk.numbers[channel_id], secrets.token_hex()
    admin = Member("", desk.site.seeded["token"])
    fields = {"base_url": simulator.url, "api_key": key, "messages_per_minute": _PER_MINUTE}
    await desk.call(admin, "PATCH", f"/channels/{channel_id}", **fields)
    return simulator.add_number("waha", key=known.session, api_key=key, webhook_secret=known.secret)


async def _check(desk: Desk, numbers: Sequence[Number], texts: Sequence[str]) -> dict[str, float]:
    """Returns when the provider got each text, as `perf_counter` has it."""
    sent = [message for number in numbers for message in number.sent]
    expect(sorted(message.text for message in sent), sorted(texts), "replies that the provider got")
    stored = await desk.ask(sql.sent_in_order, external_ids=[message.id for message in sent])
    expected, got = defaultdict(list), defaultdict(list)
    for row in stored:
        expected[row["conversation_id"]].append(row["external_id"])
    expect(len(stored), len(sent), "replies that are `sent`")
    conversations = {row["external_id"]: row["conversation_id"] for row in stored}
    for message in sent:
        got[conversations[message.id]].append(message.id)
    expect(got, expected, "the order of each conversation's replies")
    offset = time.perf_counter() - time.monotonic()
    return {message.text: message.at + offset for message in sent}
