"""A webhook receiver and an API caller to stand on either side of the simulator."""

import asyncio
import json
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import aiohttp
from aiohttp import web

from balcao_simulator import Number, Redelivery, Simulator

PHONE = "5511995550101"
CHAT = f"{PHONE}@c.us"
FILE = bytes(range(256))


@dataclass
class Hook:
    body: bytes
    headers: Mapping[str, str]
    at: float

    @property
    def event(self) -> Any:
        return json.loads(self.body)

    @property
    def payload(self) -> Any:
        return self.event["payload"]


class Receiver:
    """Records each post, then answers with the next of `statuses` (or 200) once `answering` is set."""

    def __init__(self) -> None:
        self.hooks: list[Hook] = []
        self.statuses: deque[int] = deque()
        self.headers: dict[str, str] = {}
        self.answering = asyncio.Event()
        self.answering.set()
        self.port = 0
        self.fetches = 0
        self._arrived = asyncio.Event()

    async def start(self) -> None:
        app = web.Application()
        app.router.add_post("/hook", self._receive)
        app.router.add_get("/hook", self._handshake)
        app.router.add_get("/{name:file|moved}", self._file)
        self._runner = web.AppRunner(app)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        self.port = self._runner.addresses[0][1]

    async def stop(self) -> None:
        self.answering.set()
        await self._runner.cleanup()

    async def wait_for(self, count: int) -> list[Hook]:
        async with asyncio.timeout(5):
            while len(self.hooks) < count:
                self._arrived.clear()
                await self._arrived.wait()
        return self.hooks[:count]

    @property
    def acks(self) -> list[int]:
        return [hook.payload["ack"] for hook in self.hooks if hook.event["event"] == "message.ack"]

    def url(self, path: str) -> str:
        return f"http://127.0.0.1:{self.port}/{path}"

    async def _handshake(self, request: web.Request) -> web.Response:
        if (request.query["hub.mode"], request.query["hub.verify_token"]) != ("subscribe", "right"):
            return web.Response(status=403)
        return web.Response(text=request.query["hub.challenge"])

    async def _file(self, request: web.Request) -> web.Response:
        self.fetches += 1
        if request.path == "/moved":
            return web.Response(status=302, headers={"Location": self.url("file")})
        return web.Response(body=FILE, content_type="application/pdf")

    async def _receive(self, request: web.Request) -> web.Response:
        self.hooks.append(Hook(await request.read(), request.headers, asyncio.get_running_loop().time()))
        self._arrived.set()
        await self.answering.wait()
        return web.Response(
            status=self.statuses.popleft() if self.statuses else 200, text="noted", headers=self.headers
        )


@dataclass
class Rig:
    simulator: Simulator
    receiver: Receiver
    http: aiohttp.ClientSession

    def number(self, engine: str = "NOWEB", *, key: str = "girassol", api_key: str = "api-key") -> Number:
        number = self.simulator.add_number(key=key, api_key=api_key, webhook_secret="example-secret", engine=engine)
        number.webhook_url = f"http://127.0.0.1:{self.receiver.port}/hook"
        number.redelivery = Redelivery(retries=3, delay=0.01)
        return number

    async def send(self, *, api_key: str = "api-key", **fields: object) -> tuple[int, Any]:
        body = {"session": "girassol", "chatId": CHAT, "text": "Olá"} | fields
        return await self.call(json.dumps(body).encode(), api_key=api_key)

    async def call(self, body: bytes, *, api_key: str = "api-key") -> tuple[int, Any]:
        headers = {"X-Api-Key": api_key, "Content-Type": "application/json"}
        async with self.http.post(f"{self.simulator.url}/api/sendText", data=body, headers=headers) as response:
            return response.status, await response.json()
