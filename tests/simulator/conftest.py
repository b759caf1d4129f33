from collections.abc import AsyncIterator

import aiohttp
import pytest

from balcao_simulator import Simulator
from tests.simulator.rig import Receiver, Rig


@pytest.fixture
async def rig() -> AsyncIterator[Rig]:
    receiver = Receiver()
    await receiver.start()
    async with Simulator() as simulator, aiohttp.ClientSession() as http:
        yield Rig(simulator, receiver, http)
    await receiver.stop()
