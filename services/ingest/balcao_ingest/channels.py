"""Channels: one number at one provider."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from balcao.events.v1.events_pb2 import ChannelChanged, Event
from balcao.ingest.v1 import channels_pb2 as pb
from balcao_ingest.hosts import why_refused
from balcao_ingest.providers import PROVIDERS
from balcao_ingest.providers.interface import Account, Provider
from balcao_ingest.queries import sql
from balcao_ingest.vault import Vault
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import Conflict, Unavailable, invalid_field
from balcao_runtime.events.log import append
from balcao_runtime.ids import new_id
from balcao_runtime.paging import Page, id_key

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Channel:
    organization_id: str
    id: str
    provider: Provider
    account: Account


async def find_channels(connection: Transaction, vault: Vault, ids: Iterable[str]) -> dict[str, Channel | None]:
    """The channels with these ids, in any organization. One whose secrets cannot be read maps to None."""
    channels: dict[str, Channel | None] = {}
    for row in await sql.channels_find(connection, ids=list(ids)):
        try:
            account = Account(row["external_id"], row["base_url"], **vault.open(row["sealed_secrets"]))
            channels[row["id"]] = Channel(row["organization_id"], row["id"], PROVIDERS[row["provider"]], account)
        except Unavailable:
            log.exception("channel_unreadable", extra={"channel_id": row["id"]})
            channels[row["id"]] = None
    return channels


class ChannelHandlers:
    def __init__(self, db: Database, vault: Vault, allowed_hosts: Sequence[str]) -> None:
        self._db = db
        self._vault = vault
        self._allowed_hosts = allowed_hosts

    async def CreateChannel(self, request: pb.CreateChannelRequest, caller: Caller) -> pb.CreateChannelResponse:
        provider = PROVIDERS.get(request.provider)
        if provider is None:
            raise invalid_field("provider", f"must be one of {', '.join(PROVIDERS)}")
        base_url = (request.base_url.strip() or provider.official_url or "").rstrip("/")
        if problem := why_refused(base_url, self._allowed_hosts) if base_url else "is required for this provider":
            raise invalid_field("base_url", problem)
        if not (request.api_key.isascii() and request.api_key.isprintable()):
            raise invalid_field("api_key", "must be printable ASCII, because it travels in a header")
        async with self._db.transaction(caller) as tx:
            row = await sql.channel_insert(
                tx,
                organization_id=caller.organization_id,
                id=new_id(),
                provider=request.provider,
                name=request.name.strip(),
                external_id=request.external_id.strip(),
                base_url=base_url,
                sealed_secrets=self._vault.seal({"api_key": request.api_key, "webhook_secret": request.webhook_secret}),
            )
            if row is None:
                raise Conflict("This number is already a channel.", code="channel_exists")
            created = ChannelChanged(channel_id=row["id"])
            await append(tx, [Event(organization_id=caller.organization_id, channel_created=created)])
        return pb.CreateChannelResponse(channel=_describe(row))

    async def ListChannels(self, request: pb.ListChannelsRequest, caller: Caller) -> pb.ListChannelsResponse:
        page = Page(request, id=id_key)
        async with self._db.transaction(caller) as tx:
            rows, token = page.cut(await sql.channel_page(tx, organization_id=caller.organization_id, **page.arguments))
        return pb.ListChannelsResponse(channels=[_describe(row) for row in rows], next_page_token=token)


def _describe(row: Any) -> pb.Channel:
    return from_row(pb.Channel, row, webhook_path=f"/webhooks/{row['id']}")
