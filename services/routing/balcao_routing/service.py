"""Wires the routing service together."""

import contextlib
from collections.abc import AsyncIterator

from balcao_routing.attendants import AttendantHandlers
from balcao_routing.worker import Router
from balcao_runtime.service import Parts, Runtime, run_service
from balcao_runtime.settings import HostPort, ServiceSettings, load


class RoutingSettings(ServiceSettings):
    assignment_address: HostPort


@contextlib.asynccontextmanager
async def assemble(runtime: Runtime[RoutingSettings]) -> AsyncIterator[Parts]:
    router = Router(runtime.db, runtime.peers)
    yield Parts(
        handlers=[AttendantHandlers(runtime.db)],
        workers=[runtime.consumer("queue", router.serve_queues), runtime.poller("alarms", router.ring_alarms)],
    )


def main() -> None:
    settings = load(RoutingSettings)
    run_service("routing", settings, assemble, peers={"assignment": settings.assignment_address})
