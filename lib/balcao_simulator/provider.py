"""What the server needs from a provider module, and the HTTP helpers those modules share."""

import json
import socket
import struct
from typing import Protocol

from aiohttp import web

from balcao_simulator.number import Number
from balcao_simulator.wire import Wire


class Provider(Protocol):
    """A provider's API, serving the numbers in `numbers`."""

    numbers: list[Number]

    def wire(self, key: str, engine: str) -> Wire: ...

    def routes(self) -> list[web.RouteDef]: ...


def encode(value: object) -> bytes:
    """JSON as JavaScript writes it: compact UTF-8, with unpaired surrogates escaped."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace")


def answer(status: int, value: object) -> web.Response:
    return web.Response(status=status, body=encode(value), content_type="application/json")


def reset_connection(request: web.Request) -> web.Response:
    """Cut the caller off. The response returned is never written."""
    if request.transport is not None:
        # Without a zero linger the caller would see an orderly close instead of a reset.
        linger = struct.pack("ii", 1, 0)
        request.transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, linger)
        request.transport.abort()
    return web.Response()
