import asyncio

import aiohttp
import pytest
from yarl import URL

from balcao_simulator import Fault, ReceiptPlan, Simulator
from tests.simulator.rig import PHONE, Rig


async def test_stop_answers_every_waiting_call_at_once(rig: Rig) -> None:
    hung, slow, held = numbers = [rig.number(key=key) for key in ("hung", "slow", "held")]
    hung.fail_next(Fault.HANG_AFTER_SENDING)
    slow.latency = 60
    held.receipts = ReceiptPlan((1, 2), delay=60, before_response=True)
    calls = asyncio.gather(*(rig.send(session=number.key) for number in numbers))
    for number in numbers:
        await number.wait_for_sent(1)
    await rig.receiver.wait_for(1)

    await rig.simulator.stop()
    assert [status for status, _ in await calls] == [201] * 3
    assert rig.receiver.acks == [1]


async def test_it_comes_back_on_the_same_port(rig: Rig) -> None:
    number = rig.number()
    await rig.simulator.stop()
    with pytest.raises(aiohttp.ClientConnectorError):
        await rig.send()
    await rig.simulator.start(URL(rig.simulator.url).port or 0)
    assert (await rig.send())[0] == 201
    assert (await number.customer_writes(PHONE, "Oi")).ok


async def test_a_port_in_use_leaves_it_ready_to_start(rig: Rig) -> None:
    simulator = Simulator()
    with pytest.raises(OSError, match="in use"):
        await simulator.start(rig.receiver.port)
    async with simulator:
        assert simulator.url.startswith("http://127.0.0.1:")


async def test_bad_numbers_are_refused(rig: Rig) -> None:
    rig.number()
    with pytest.raises(ValueError, match="already"):
        rig.number()
    with pytest.raises(ValueError, match="engine"):
        rig.number("VENOM", key="other")
    with pytest.raises(ValueError, match="provider"):
        rig.simulator.add_number("telex", key="k", api_key="a", webhook_secret="s")
