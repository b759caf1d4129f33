"""Receives webhooks. A batch is verified, applied and stored in one transaction, and only then answered."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

import orjson

from balcao.ingest.v1 import webhooks_pb2 as pb
from balcao_ingest.channels import Channel, find_channels
from balcao_ingest.inbound.messages import store_incoming
from balcao_ingest.locks import lock_organizations
from balcao_ingest.providers.facts import Fact, Incoming, Receipt, Unreadable
from balcao_ingest.providers.reading import Malformed
from balcao_ingest.queries import sql
from balcao_ingest.status.ladder import Seen
from balcao_ingest.status.store import apply_receipts
from balcao_ingest.vault import Vault
from balcao_runtime import jsontext
from balcao_runtime.callers import Caller
from balcao_runtime.db.isolation import apply_isolated
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.errors import BalcaoError, Unauthenticated, Unavailable, no_such
from balcao_runtime.ids import is_id, new_id
from balcao_runtime.logs import describe

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Webhook:
    organization_id: str
    id: str
    channel_id: str
    body: bytes
    problems: list[str] = field(default_factory=list)

    @property
    def problems_json(self) -> str:
        return orjson.dumps(self.problems).decode()


@dataclass(frozen=True, slots=True)
class _Entry:
    webhook: _Webhook
    channel: Channel
    fact: Fact


class WebhookHandlers:
    def __init__(self, db: Database, vault: Vault) -> None:
        self._db = db
        self._vault = vault

    async def ReceiveWebhooks(self, request: pb.ReceiveWebhooksRequest, caller: Caller) -> pb.ReceiveWebhooksResponse:
        ids = {webhook.channel_id for webhook in request.webhooks}
        async with self._db.lookup() as connection:
            channels = await find_channels(connection, self._vault, filter(is_id, ids))

        results: list[_Webhook | BalcaoError] = []
        entries: list[_Entry] = []
        for posted in request.webhooks:
            channel, body = channels.get(posted.channel_id), posted.body
            if posted.channel_id not in channels:
                results.append(no_such("channel"))
            elif channel is None:
                results.append(Unavailable("The channel's secrets cannot be read."))
            elif not channel.provider.verify(channel.account, posted.headers, body):
                results.append(Unauthenticated("The webhook's signature is missing or wrong.", code="bad_signature"))
            else:
                results.append(webhook := _Webhook(channel.organization_id, new_id(), channel.id, body))
                entries += _read(webhook, channel)

        if verified := [result for result in results if isinstance(result, _Webhook)]:
            await self._store(verified, entries)
        return pb.ReceiveWebhooksResponse(answers=[_answer(result) for result in results])

    async def _store(self, webhooks: Sequence[_Webhook], entries: Sequence[_Entry]) -> None:
        system = Caller.system(webhook.organization_id for webhook in webhooks)
        writing = {entry.channel.organization_id for entry in entries if not isinstance(entry.fact, Receipt)}
        now = datetime.now(UTC)
        async with self._db.transaction(system) as tx:
            await lock_organizations(tx, system.organization_ids, shared=set(system.organization_ids) - writing)
            for entry, error in await apply_isolated(tx, entries, lambda some: _apply(tx, some, now)):
                entry.webhook.problems.append(f"could not be applied: {describe(error)}")
                log.error("webhook_item_failed", extra={"webhook_id": entry.webhook.id}, exc_info=error)
            await sql.webhooks_insert(
                tx, **columns(webhooks, "organization_id", "id", "channel_id", "body", "problems_json")
            )


def _read(webhook: _Webhook, channel: Channel) -> list[_Entry]:
    """The webhook's facts. What cannot be understood becomes one of its problems."""
    entries = []
    try:
        for item in channel.provider.parse(jsontext.parse(webhook.body)):
            if isinstance(item.fact, Unreadable):
                webhook.problems.append(item.fact.reason)
            elif item.channel_key != channel.account.key:
                webhook.problems.append("is about another number than this channel's external_id")
            else:
                entries.append(_Entry(webhook, channel, item.fact))
    except (jsontext.BrokenJson, Malformed) as error:
        webhook.problems.append(str(error))
    except Exception as error:
        # A parser's bug must cost neither this webhook nor the rest of its batch.
        webhook.problems.append(f"could not be read: {describe(error)}")
        log.exception("webhook_unreadable", extra={"webhook_id": webhook.id})
    return entries


async def _apply(tx: Transaction, entries: Sequence[_Entry], now: datetime) -> None:
    await store_incoming(tx, [(e.channel, e.fact) for e in entries if isinstance(e.fact, Incoming)], now)
    await apply_receipts(tx, [_seen(e.channel, e.fact, now) for e in entries if isinstance(e.fact, Receipt)])


def _seen(channel: Channel, receipt: Receipt, now: datetime) -> Seen:
    return Seen(
        channel.organization_id,
        channel.id,
        receipt.external_id,
        receipt.ack,
        occurred_at=receipt.occurred_at or now,
        received_at=now,
        error_code=receipt.error_code,
        reference=receipt.reference,
    )


def _answer(result: _Webhook | BalcaoError) -> pb.WebhookAnswer:
    if isinstance(result, BalcaoError):
        return pb.WebhookAnswer(http_status=result.http_status, error_code=result.code, error_message=result.message)
    # Also for one with problems: it is stored, and a provider's retry would only bring the same bytes.
    return pb.WebhookAnswer(http_status=200, webhook_id=result.id, problems=result.problems)
