"""Calls to providers: bounded in time and size, and only to allowed hosts."""

import contextlib
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import aiohttp
import orjson

from balcao_ingest.hosts import why_refused
from balcao_runtime import jsontext

_CONNECT_SECONDS = 10
_MAX_ANSWER_BYTES = 1 << 20


class NotAllowed(Exception):
    """The operator's allow-list does not hold the host."""


class NotReached(Exception):
    """No connection was made, so the provider certainly got nothing."""


class NoAnswer(Exception):
    """The request may have arrived."""


@dataclass(frozen=True, slots=True)
class Answer:
    status: int
    body: bytes

    def json(self) -> Any:
        """The parsed body, or None if it is not JSON."""
        try:
            return jsontext.parse(self.body)
        except jsontext.BrokenJson:
            return None


class Http:
    def __init__(self, session: aiohttp.ClientSession, allowed_hosts: Sequence[str]) -> None:
        self._session = session
        self._allowed_hosts = allowed_hosts

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, allowed_hosts: Sequence[str], timeout_seconds: float) -> AsyncIterator["Http"]:
        # No shared limit, or one dead provider could hold every connection. Idle ones are dropped before a
        # server would drop them, because a request on a dying connection has an unknown outcome.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=2)
        timeout = aiohttp.ClientTimeout(total=timeout_seconds, connect=min(_CONNECT_SECONDS, timeout_seconds / 2))
        # Organizations share this client, so it must keep no cookie.
        async with aiohttp.ClientSession(
            connector=connector, timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()
        ) as session:
            yield cls(session, allowed_hosts)

    async def post(self, url: str, headers: Mapping[str, str], payload: object) -> Answer:
        if why_refused(url, self._allowed_hosts):
            raise NotAllowed
        headers = {"Content-Type": "application/json", **headers}
        try:
            # A redirect could lead off the allow-list.
            async with self._session.post(
                url, headers=headers, data=orjson.dumps(payload), allow_redirects=False
            ) as response:
                body = bytearray()
                while len(body) < _MAX_ANSWER_BYTES and (chunk := await response.content.readany()):
                    body += chunk
                return Answer(response.status, bytes(body))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            raise NotReached from error
        except (aiohttp.ClientError, TimeoutError) as error:
            raise NoAnswer from error
