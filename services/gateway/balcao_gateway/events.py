"""Relays the live feed as server-sent events."""

import asyncio
import contextlib
import functools
import logging

import orjson
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from balcao.assignment.v1.feed_pb2 import LiveEvent, WatchEventsResponse
from balcao_gateway.connections import cut_if_behind
from balcao_gateway.encoding import to_json
from balcao_gateway.waiting import disconnection
from balcao_runtime.errors import BalcaoError
from balcao_runtime.rpc.client import Stream

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "Cache-Control": "no-store",
    # Or nginx would hold events back until its buffer filled.
    "X-Accel-Buffering": "no",
}
_RECONNECT_AFTER = b"retry: 1000\n"


def frames(response: WatchEventsResponse) -> bytes:
    return _frames(response.SerializeToString())


# Many streams get the same response at the same moment, and the others mostly the same events.
@functools.lru_cache(maxsize=32)
def _frames(serialized: bytes) -> bytes:
    response = WatchEventsResponse.FromString(serialized)
    parts = [_frame(event.SerializeToString()) for event in response.events]
    if not response.events or response.events[-1].id != response.cursor:
        # With no data a browser fires nothing, but it resumes from here.
        parts.append(b": cursor\nid: %s\n\n" % response.cursor.encode())
    return b"".join(parts)


@functools.lru_cache(maxsize=2048)
def _frame(serialized: bytes) -> bytes:
    event = LiveEvent.FromString(serialized)
    data = orjson.dumps({k: v for k, v in to_json(event).items() if v is not None}, option=orjson.OPT_UTC_Z)
    return b"id: %s\nevent: %s\ndata: %s\n\n" % (event.id.encode(), event.type.encode(), data)


class EventStream(Response):
    """It ends quietly when the feed, the client or the gateway does. The client's next request learns why."""

    def __init__(self, stream: Stream[WatchEventsResponse], stopping: asyncio.Event, *, stall_seconds: float) -> None:
        self._stream = stream
        self._stopping = stopping
        self._stall_seconds = stall_seconds
        self.status_code = 200
        self.init_headers(_HEADERS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        tasks = []
        try:
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            work = [disconnection(receive), self._stopping.wait(), self._relay(send, is_head=scope["method"] == "HEAD")]
            tasks = [asyncio.create_task(one) for one in work]
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            self._stream.close()
        if cut_if_behind(scope):
            log.info("reader_dropped")
            # Until the server has noticed, it would take an unfinished response for a fault of ours.
            await disconnection(receive)
        else:
            await send({"type": "http.response.body"})

    async def _relay(self, send: Send, *, is_head: bool) -> None:
        if is_head:
            return
        preamble = _RECONNECT_AFTER
        with contextlib.suppress(BalcaoError, TimeoutError):
            async for response in self._stream:
                # The server stops taking bytes for a client that does not read them, and then it is dropped.
                async with asyncio.timeout(self._stall_seconds):
                    await send({"type": "http.response.body", "body": preamble + frames(response), "more_body": True})
                preamble = b""
