"""Keeps the projection current.

An event only names what changed, and the values come from the published views. So repeats and any
order give the same result.
"""

from collections.abc import Sequence

from balcao.events.v1.events_pb2 import Event, MessagesMoved, MessageStored
from balcao_metrics.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.events.log import fact_of


async def project(tx: Transaction, events: Sequence[Event]) -> None:
    new_messages, reshuffled, reassigned = set(), set(), set()
    for event in events:
        match fact := fact_of(event):
            case MessageStored():
                new_messages.add((event.organization_id, fact.message_id))
            case MessagesMoved():
                reshuffled.add((event.organization_id, fact.from_conversation_id))
                reshuffled.add((event.organization_id, fact.to_conversation_id))
            case _:
                reassigned.add((event.organization_id, fact.conversation_id))
    for query, keys in (
        (sql.first_times_lower, new_messages),
        (sql.first_times_recount, reshuffled),
        (sql.owners_copy, reassigned),
    ):
        if keys:
            organization_ids, ids = zip(*keys, strict=True)
            await query(tx, organization_ids=organization_ids, ids=ids)
