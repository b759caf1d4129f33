from collections.abc import AsyncIterator

import aiohttp
import pytest

from balcao_simulator import Simulator
from tests.simulator.callers import CALLERS, Caller, greeted
from tests.simulator.rig import Receiver, Rig


@pytest.fixture
async def rig() -> AsyncIterator[Rig]:
    receiver = Receiver()
    await receiver.start()
    async with Simulator() as simulator, aiohttp.ClientSession() as http:
        yield Rig(simulator, receiver, http)
    await receiver.stop()


@pytest.fixture(params=list(CALLERS))
async def caller(rig: Rig, request: pytest.FixtureRequest) -> Caller:
    """Each provider in turn, with a customer who has just written."""
    return await greeted(rig, request.param)
