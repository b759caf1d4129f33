"""The life of a process: logs, traces and the signal to stop."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable

import uvloop

from balcao_runtime import logs, tracing
from balcao_runtime.settings import ProcessSettings

log = logging.getLogger(__name__)


def run_process(name: str, settings: ProcessSettings, serve: Callable[[asyncio.Event], Awaitable[None]]) -> None:
    """Run `serve`, which must wind down and return once its event is set."""
    logs.configure(name, settings.log_level)

    async def main() -> None:
        stopping = stop_on_signals()
        if settings.exit_with_parent:
            _stop_at_end_of_input(stopping)
        await serve(stopping)

    with tracing.exporting(name, settings.otlp_endpoint):
        uvloop.run(main())
    log.info("stopped")


def stop_on_signals() -> asyncio.Event:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    return stopping


def _stop_at_end_of_input(stopping: asyncio.Event) -> None:
    loop = asyncio.get_running_loop()

    def read() -> None:
        if not os.read(sys.stdin.fileno(), 1024):
            loop.remove_reader(sys.stdin.fileno())
            stopping.set()

    loop.add_reader(sys.stdin.fileno(), read)
