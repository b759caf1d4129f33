"""Stores customers' messages. Callers hold the organization's lock."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from balcao.events.v1.events_pb2 import Event, MessageStored
from balcao_ingest.channels import Channel
from balcao_ingest.inbound.contacts import resolve_contacts
from balcao_ingest.providers.facts import Incoming
from balcao_ingest.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.events.log import append
from balcao_runtime.ids import new_id


class _Thread(NamedTuple):
    organization_id: str
    contact_id: str
    channel_id: str
    conversation_id: str
    address: str
    last_inbound_at: datetime


class _Row(NamedTuple):
    organization_id: str
    id: str
    conversation_id: str
    contact_id: str
    channel_id: str
    external_id: str
    kind: str
    body: str
    sent_at: datetime


def stored_fact(row: Any) -> MessageStored:
    return MessageStored(
        message_id=row["id"],
        conversation_id=row["conversation_id"],
        channel_id=row["channel_id"],
        contact_id=row["contact_id"],
        sent_at=row["sent_at"],
    )


async def store_incoming(tx: Transaction, messages: Sequence[tuple[Channel, Incoming]], now: datetime) -> None:
    if not messages:
        return
    contact_ids = await resolve_contacts(tx, [(channel.organization_id, m.customer) for channel, m in messages])

    threads: dict[tuple[str, str], _Thread] = {}
    for (channel, message), contact_id in zip(messages, contact_ids, strict=True):
        sent_at = message.sent_at or now
        known = threads.get((contact_id, channel.id))
        if known is None or known.last_inbound_at <= sent_at:
            threads[contact_id, channel.id] = _Thread(
                channel.organization_id, contact_id, channel.id, new_id(), message.customer.address, sent_at
            )
    proposals = {
        (contact_id, channel_id): conversation_id
        for contact_id, channel_id, conversation_id in await sql.threads_upsert(
            tx, **columns(threads.values(), *_Thread._fields)
        )
    }

    rows = [
        _Row(
            channel.organization_id,
            new_id(),
            proposals[contact_id, channel.id],
            contact_id,
            channel.id,
            message.external_id,
            message.kind,
            message.body,
            message.sent_at or now,
        )
        for (channel, message), contact_id in zip(messages, contact_ids, strict=True)
    ]
    stored = await sql.inbound_insert(tx, **columns(rows, *_Row._fields))
    await append(
        tx, [Event(organization_id=row["organization_id"], message_received=stored_fact(row)) for row in stored]
    )
