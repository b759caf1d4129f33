"""Every request goes through here: spread over the gateways as by a load balancer, retried, and counted."""

import asyncio
import itertools
import json
import time
from collections import Counter

import aiohttp

from tests.support.desk import Answer

BROKEN = "broken connection"
_RETRY_SECONDS = (0.1, 0.4, 1)
_PROBE_SECONDS = 0.1


class Front:
    def __init__(self, http, gateways):
        self.http = http
        self._gateways = self._ready = gateways
        self._turn = itertools.count()
        self.requests = 0
        self.in_flight = Counter()
        # Those that a client retries.
        self.failures = Counter()
        self.last_failure_at = 0.0
        # Those that it would not, or that show a bug.
        self.surprises = Counter()

    async def probe(self):
        while len(self._gateways) > 1:
            self._ready = [gateway for gateway in self._gateways if await gateway.is_ready()] or self._gateways
            await asyncio.sleep(_PROBE_SECONDS)

    def url(self):
        return f"http://{self._ready[next(self._turn) % len(self._ready)].address}"

    async def call(self, member, verb, path, body=None, *, conflicts=()):
        """The JSON of a success. None for one of the expected conflicts, and for a surprise."""
        headers = {"Authorization": f"Bearer {member.token}"}
        kind = "long poll" if body and "wait_seconds" in body else "call"
        answer = await self.insist(kind, verb, f"/api/v1{path}", conflicts, json=body, headers=headers)
        return answer.json if answer.status == 200 else None

    async def insist(self, kind, verb, path, conflicts=(), **options):
        for pause in itertools.chain(_RETRY_SECONDS, itertools.repeat(_RETRY_SECONDS[-1])):
            answer = await self._once(kind, verb, path, options)
            is_expected = answer and (answer.status == 200 or (answer.status == 409 and answer.error[1] in conflicts))
            if is_expected or not self.note_failure(verb, path, answer):
                break
            await asyncio.sleep(pause)
        return answer

    def note_failure(self, verb, path, answer):
        """Return whether it is worth retrying."""
        route = f"{verb} " + "/".join("{id}" if len(step) == 36 else step for step in path.split("?")[0].split("/"))
        if answer is None or answer.status in (429, 503):
            self.failures[route, answer.status if answer else BROKEN] += 1
            self.last_failure_at = time.monotonic()
            return True
        self.surprises[f"{route} answered {answer.status} {answer.error[1]}"] += 1
        return False

    async def _once(self, kind, verb, path, options):
        self.requests += 1
        self.in_flight[kind] += 1
        try:
            async with self.http.request(verb, self.url() + path, **options) as response:
                return await answer_of(response)
        except (aiohttp.ClientError, TimeoutError):
            return None
        finally:
            self.in_flight[kind] -= 1


async def answer_of(response):
    body = await response.read()
    return Answer(response.status, json.loads(body) if body.startswith(b"{") else {}, response.headers)
