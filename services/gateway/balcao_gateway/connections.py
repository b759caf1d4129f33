"""Cutting a connection, for which ASGI has no word."""

import socket
import struct

from starlette.types import Scope
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_TRANSPORT = "balcao.transport"
_NO_LINGER = struct.pack("ii", 1, 0)


class Protocol(HttpToolsProtocol):
    def on_message_begin(self) -> None:
        super().on_message_begin()
        self.scope["extensions"] = {_TRANSPORT: {"transport": self.transport}}


def cut_if_behind(scope: Scope) -> bool:
    """Reset the connection if its client has not taken what was written. A plain close would wait for that."""
    transport = scope["extensions"][_TRANSPORT]["transport"]
    if transport.is_closing() or not transport.get_write_buffer_size():
        return False
    transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)
    transport.abort()
    return True
