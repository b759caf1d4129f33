"""Runs the gateway."""

import asyncio
import contextlib
import logging
import math
import socket
from collections.abc import Iterator

import uvicorn

from balcao_gateway.app import build_app
from balcao_gateway.config import GatewaySettings
from balcao_gateway.connections import Protocol
from balcao_runtime.callers import CallerTokens
from balcao_runtime.contracts import SERVICES
from balcao_runtime.errors import StartupError
from balcao_runtime.process import run_process
from balcao_runtime.rpc.client import Peers
from balcao_runtime.settings import Address, load

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The runtime handles signals, the same way in all six processes."""
        yield


def main() -> None:
    settings = load(GatewaySettings)

    async def serve(stopping: asyncio.Event) -> None:
        tokens = CallerTokens(settings.signing_keys, settings.caller_token_seconds)
        addresses = {service: getattr(settings, f"{service}_address") for service in SERVICES}
        async with Peers.open("gateway", addresses, tokens, settings.rpc_timeout_seconds) as peers:
            config = uvicorn.Config(
                build_app(peers, settings, stopping),
                http=Protocol,
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                # Longer than a load balancer's usual minute, so that we never close a connection it is about to use.
                timeout_keep_alive=75,
                timeout_graceful_shutdown=math.ceil(settings.shutdown_seconds),
            )
            server = _Server(config)
            with _listen(settings.listen) as listener:
                log.info("listening", extra={"address": str(settings.listen)})
                async with asyncio.TaskGroup() as group:
                    group.create_task(server.serve([listener]))
                    await stopping.wait()
                    server.should_exit = True

    run_process("gateway", settings, serve)


def _listen(address: Address) -> socket.socket:
    try:
        return socket.create_server(address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET)
    except OSError as error:
        raise StartupError(f"Cannot listen on {address}: {error.strerror}.") from None
