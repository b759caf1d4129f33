import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import pytest

from balcao_simulator import Customers, script
from tests.simulator.rig import CHAT, Rig


@asynccontextmanager
async def running(customers: Customers) -> AsyncIterator[None]:
    task = asyncio.create_task(customers.run())
    try:
        yield
    finally:
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task


async def test_a_few_write_at_the_start(rig: Rig) -> None:
    async with running(Customers(rig.number(), interval=60)):
        hooks = await rig.receiver.wait_for(3)
    assert len({hook.payload["_data"]["pushName"] for hook in hooks}) == 3
    assert all(re.fullmatch(r"55119955501\d\d@c\.us", hook.payload["from"]) for hook in hooks)


async def test_new_customers_give_way_to_follow_ups_at_the_limit(rig: Rig) -> None:
    async with running(Customers(rig.number(), interval=0.002, limit=5)):
        payloads = [hook.payload for hook in await rig.receiver.wait_for(12)]
    chats = [payload["from"] for payload in payloads]
    assert len(set(chats[:5])) == len(set(chats)) == 5
    assert all(payload["body"] in script.FOLLOW_UPS for payload in payloads[5:])


async def test_a_seed_repeats_the_story_but_not_the_ids(rig: Rig) -> None:
    for key in ("first", "second"):
        expected = len(rig.receiver.hooks) + 3
        async with running(Customers(rig.number(key=key), seed=7, interval=60)):
            await rig.receiver.wait_for(expected)
    payloads = [hook.payload for hook in rig.receiver.hooks]
    story = [(payload["_data"]["pushName"], payload["body"]) for payload in payloads]
    assert story[:3] == story[3:]
    assert len({payload["id"] for payload in payloads}) == 6


async def test_each_reply_gets_one_answer_on_topic(rig: Rig) -> None:
    async with running(Customers(rig.number(), interval=60, limit=1, answer_delay=0.2)):
        [opening] = await rig.receiver.wait_for(1)
        await asyncio.gather(rig.send(), rig.send(), rig.send(chatId="5511995550177@c.us"))
        await rig.receiver.wait_for(2)
        replied = asyncio.get_running_loop().time()
        await rig.send()
        _, first, second = await rig.receiver.wait_for(3)
    [topic] = [topic for topic in script.TOPICS if topic.opening == opening.payload["body"]]
    assert (first.payload["body"], second.payload["body"]) == topic.answers
    assert first.payload["from"] == second.payload["from"] == CHAT
    assert second.at - replied >= 0.1


async def test_a_message_outlasts_the_providers_retries(rig: Rig) -> None:
    rig.receiver.statuses.extend([503] * 9)
    async with running(Customers(rig.number(), interval=60)):
        *attempts, following = [hook.payload["id"] for hook in await rig.receiver.wait_for(11)]
    assert len(set(attempts)) == 1
    assert following not in attempts
