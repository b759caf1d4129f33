"""Wires the assignment service together."""

import contextlib
from collections.abc import AsyncIterator

from balcao_assignment.acts import ActHandlers
from balcao_assignment.arrivals import apply_messages
from balcao_assignment.opening import OpeningHandlers
from balcao_assignment.views import ViewHandlers
from balcao_runtime.service import Parts, Runtime, run_service
from balcao_runtime.settings import ServiceSettings, load


@contextlib.asynccontextmanager
async def assemble(runtime: Runtime[ServiceSettings]) -> AsyncIterator[Parts]:
    yield Parts(
        handlers=[ViewHandlers(runtime.db), ActHandlers(runtime.db), OpeningHandlers(runtime.db, runtime.tokens)],
        workers=[runtime.consumer("conversations", apply_messages)],
    )


def main() -> None:
    run_service("assignment", load(ServiceSettings), assemble)
