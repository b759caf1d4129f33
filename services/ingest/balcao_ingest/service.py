"""Wires the ingest service together."""

import contextlib
import functools
from collections.abc import AsyncIterator

from balcao_ingest import retention
from balcao_ingest.channels import ChannelHandlers
from balcao_ingest.config import IngestSettings
from balcao_ingest.inbound.moves import move_messages
from balcao_ingest.inbound.webhooks import WebhookHandlers
from balcao_ingest.outbound.outbox import Outbox
from balcao_ingest.outbound.replies import ReplyHandlers
from balcao_ingest.outbound.sender import Sender
from balcao_ingest.providers.http import Http
from balcao_ingest.thread import ThreadHandlers
from balcao_ingest.vault import Vault
from balcao_runtime.service import Parts, Runtime, run_service
from balcao_runtime.settings import load


@contextlib.asynccontextmanager
async def assemble(runtime: Runtime[IngestSettings]) -> AsyncIterator[Parts]:
    db, settings = runtime.db, runtime.settings
    vault = Vault(settings.encryption_keys)
    async with Http.open(settings.provider_hosts, settings.provider_timeout_seconds) as http:
        sender = Sender(Outbox(db, vault, settings), http, settings, runtime.listener.signal("outbox"))
        yield Parts(
            handlers=[
                ChannelHandlers(db, vault, settings.provider_hosts),
                WebhookHandlers(db, vault),
                ThreadHandlers(db),
                ReplyHandlers(db, runtime.peers),
            ],
            workers=[
                sender.run,
                runtime.consumer("moves", move_messages),
                runtime.pruner(functools.partial(retention.prune, settings)),
            ],
        )


def main() -> None:
    settings = load(IngestSettings)
    run_service("ingest", settings, assemble, peers={"assignment": settings.assignment_address})
