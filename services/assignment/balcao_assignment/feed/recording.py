"""Turns the log's events into the feed's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from balcao.assignment.v1.feed_pb2 import LiveEvent
from balcao.events.v1.events_pb2 import Event, MessagesMoved
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.events.log import fact_of, type_of

_SCOPES = {"conversation_id": "conversation", "lead_id": "lead", "notice_id": "notice"}


class _Entry(NamedTuple):
    organization_id: str
    scope: str
    subject_id: str | None
    payload: bytes


async def record_feed(tx: Transaction, events: Sequence[Event], moves: Sequence[MessagesMoved]) -> None:
    """`moves` are this batch's messages that belong to another conversation than ingest proposed."""
    homes = {message_id: move.to_conversation_id for move in moves for message_id in move.message_ids}
    if entries := [entry for event in events for entry in _entries(event, homes)]:
        await sql.feed_append(tx, **columns(entries, *_Entry._fields))


def _entries(event: Event, homes: Mapping[str, str]) -> Iterator[_Entry]:
    fact, event_type = fact_of(event), type_of(event)
    if event_type == "member.role_changed" or (event_type == "settings.changed" and "visibility_mode" in fact.paths):
        reset = LiveEvent(type="stream.reset", reason="scope_changed", created_at=event.origin.created_at)
        yield _Entry(event.organization_id, "reset", getattr(fact, "user_id", None), reset.SerializeToString())
    if event_type in ("member.role_changed", "settings.changed"):
        return
    # Only like-named fields go through, so a role or a new field of the log's never reaches a stream by accident.
    ids = {field.name: value for field, value in fact.ListFields() if field.name in LiveEvent.DESCRIPTOR.fields_by_name}
    if isinstance(fact, MessagesMoved):
        ids["conversation_id"] = fact.to_conversation_id
    elif event_type == "contact.merged":
        ids["contact_id"] = fact.to_contact_id
    elif home := homes.get(ids.get("message_id", "")):
        ids["conversation_id"] = home
    scope, subject_id = next(((scope, ids[name]) for name, scope in _SCOPES.items() if name in ids), ("everyone", None))
    live = LiveEvent(type=event_type, created_at=event.origin.created_at, **ids)
    yield _Entry(event.organization_id, scope, subject_id, live.SerializeToString())


async def prune_feed(retention_seconds: float, tx: Transaction, limit: int) -> int:
    pruned: int = await sql.feed_prune(tx, seconds=retention_seconds, limit=limit)
    return pruned
