"""The HTTP server and its lifetime."""

import random
from typing import Self

from aiohttp import web

from balcao_simulator.courier import Courier
from balcao_simulator.number import Number
from balcao_simulator.provider import Provider
from balcao_simulator.waha import Waha

_HOST = "127.0.0.1"


class Simulator:
    """Serves every provider's API on one loopback port. `seed` fixes the shuffles; ids are always fresh.

    It can be stopped and started again on the same port, keeping its numbers, to play an outage.
    """

    def __init__(self, *, seed: int = 0) -> None:
        self._rng = random.Random(seed)
        self._courier = Courier()
        self._providers: dict[str, Provider] = {"waha": Waha()}
        self._runner: web.AppRunner | None = None
        self._port: int | None = None

    async def __aenter__(self) -> Self:
        if self._runner is None:
            await self.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.stop()

    @property
    def url(self) -> str:
        if self._port is None:
            raise RuntimeError("the simulator has not been started")
        return f"http://{_HOST}:{self._port}"

    async def start(self, port: int = 0) -> None:
        if self._runner is not None:
            raise RuntimeError("the simulator is already running")
        app = web.Application()
        for provider in self._providers.values():
            app.add_routes(provider.routes())
        self._runner = runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        self._courier.open()
        try:
            await runner.setup()
            await web.TCPSite(runner, _HOST, port).start()
        except BaseException:
            await self.stop()
            raise
        self._port = runner.addresses[0][1]

    async def stop(self) -> None:
        """Answer the calls in progress at once, and drop the webhooks still to be posted."""
        runner, self._runner = self._runner, None
        if runner is None:
            return
        await self._courier.close()
        for number in [number for provider in self._providers.values() for number in provider.numbers]:
            await number.halt()
        await runner.cleanup()

    def add_number(
        self, provider: str = "waha", *, key: str, api_key: str, webhook_secret: str, engine: str = "NOWEB"
    ) -> Number:
        """Add a business number. `key` is the provider's name for it: on WAHA, the session."""
        if provider not in self._providers:
            raise ValueError(f"unknown provider {provider!r}; choose from {', '.join(self._providers)}")
        api = self._providers[provider]
        if any((number.key, number.api_key) == (key, api_key) for number in api.numbers):
            raise ValueError(f"there is already a {provider} number {key!r} with this API key")
        number = Number(
            key=key,
            api_key=api_key,
            webhook_secret=webhook_secret,
            wire=api.wire(key, engine),
            courier=self._courier,
            # A generator each, so that one number's traffic does not change another's shuffles.
            rng=random.Random(self._rng.getrandbits(64)),
        )
        api.numbers.append(number)
        return number
