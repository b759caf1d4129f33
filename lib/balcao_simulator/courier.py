"""Webhook delivery."""

import asyncio
import io
from collections.abc import Mapping
from contextlib import suppress

import aiohttp

from balcao_simulator.model import Delivery, Redelivery

_NO_ANSWER = Delivery(0, b"")


class Courier:
    """Posts webhooks. Once it is closed every post fails and every pause ends, so nothing outlives the simulator."""

    def __init__(self) -> None:
        self._session: aiohttp.ClientSession | None = None
        self._closed = asyncio.Event()
        self._closed.set()

    @property
    def closed(self) -> bool:
        return self._closed.is_set()

    def open(self) -> None:
        # Idle connections go before a receiver would drop them, which would look like a failed post.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
        self._session = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=30))
        self._closed.clear()

    async def close(self) -> None:
        self._closed.set()
        session, self._session = self._session, None
        if session is not None:
            await session.close()

    async def pause(self, seconds: float) -> None:
        if seconds > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await self._closed.wait()

    async def deliver(self, url: str, body: bytes, headers: Mapping[str, str], policy: Redelivery | None) -> Delivery:
        """Post once or, given a policy, until the answer is a 2xx or the retries run out."""
        delivery, retry_after = await self._post(url, body, headers)
        if policy is not None:
            for _ in range(policy.retries):
                if delivery.ok or self.closed:
                    break
                await self.pause(max(policy.delay, retry_after))
                delivery, retry_after = await self._post(url, body, headers)
        return delivery

    async def _post(self, url: str, body: bytes, headers: Mapping[str, str]) -> tuple[Delivery, int]:
        if self._session is None:
            return _NO_ANSWER, 0
        try:
            async with self._session.post(
                url, data=io.BytesIO(body), headers=headers, allow_redirects=False
            ) as response:
                retry_after = response.headers.get("Retry-After", "")
                delivery = Delivery(response.status, await response.read())
        except (aiohttp.ClientError, TimeoutError):
            return _NO_ANSWER, 0
        return delivery, int(retry_after) if retry_after.isdecimal() else 0
