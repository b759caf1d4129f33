"""Opens, reopens and updates conversations as ingest stores messages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from balcao.events.v1.events_pb2 import Event, MessagesMoved
from balcao_assignment import facts
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.events.log import append, fact_of
from balcao_runtime.ids import new_id

_THREAD = ("organization_id", "contact_id", "channel_id")


@dataclass
class _Activity:
    """A batch's messages in one conversation."""

    organization_id: str
    contact_id: str
    channel_id: str
    conversation_id: str
    last_message_at: datetime
    last_inbound_at: datetime | None = None
    inbound_count: int = 0
    # The customer's messages, by the conversation that ingest stored them under.
    proposals: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    @property
    def thread(self) -> tuple[str, str, str]:
        return self.organization_id, self.contact_id, self.channel_id


async def apply_messages(tx: Transaction, events: Sequence[Event]) -> None:
    """A customer's message ends up in a live conversation, whatever happened to the one that ingest proposed."""
    await sql.organizations_lock(tx, organization_ids=[event.organization_id for event in events])
    activities = _gather(events)
    current = {tuple(row[name] for name in _THREAD): row for row in await _lock_current(tx, activities)}

    written_to = [activity for activity in activities if activity.inbound_count]
    resolved = {}
    for activity in written_to:
        if row := current.get(activity.thread):
            activity.conversation_id = row["id"]
            if not row["is_live"]:
                resolved[row["id"]] = row
    happened = await _open(tx, [activity for activity in written_to if activity.thread not in current])
    happened += await _reopen(tx, list(resolved.values()))
    happened += [event for activity in written_to for event in _superseded(activity)]

    # Two activities can end up in one conversation, and an UPDATE applies only one match per row.
    for part in (written_to, [activity for activity in activities if not activity.inbound_count]):
        if part:
            times = ("last_inbound_at", "last_message_at", "inbound_count")
            await sql.conversations_touch(tx, **columns(part, "organization_id", "conversation_id", *times))
    await append(tx, happened)


def _gather(events: Sequence[Event]) -> list[_Activity]:
    """Group the customer's messages by contact and channel, and ours by the conversation they were written in."""
    activities: dict[tuple[str, ...], _Activity] = {}
    for event in events:
        message = fact_of(event)
        sent_at = message.sent_at.ToDatetime(UTC)
        inbound = event.HasField("message_received")
        thread = (event.organization_id, message.contact_id, message.channel_id)
        key = thread if inbound else (event.organization_id, message.conversation_id)
        activity = activities.setdefault(key, _Activity(*thread, message.conversation_id, sent_at))
        activity.last_message_at = max(activity.last_message_at, sent_at)
        if inbound:
            activity.conversation_id = message.conversation_id
            activity.last_inbound_at = activity.last_message_at
            activity.inbound_count += 1
            activity.proposals[message.conversation_id].append(message.message_id)
    return list(activities.values())


async def _lock_current(tx: Transaction, activities: Sequence[_Activity]) -> Sequence[Any]:
    """Lock each thread's current conversation, and before it the owner if it is resolved."""
    threads = columns(activities, *_THREAD)
    while True:
        attempt = tx.transaction()
        await attempt.start()
        owners = await sql.resolved_owners_lock(tx, **threads)
        rows: Sequence[Any] = await sql.current_conversations_lock(tx, **threads)
        if all(row["is_live"] or row["assigned_to_user_id"] in (None, *owners["user_ids"]) for row in rows):
            await attempt.commit()
            return rows
        # One was resolved meanwhile. Locking its owner now could deadlock, so let go of everything first.
        await attempt.rollback()


async def _open(tx: Transaction, activities: Sequence[_Activity]) -> list[Event]:
    if not activities:
        return []
    proposed = columns(activities, "organization_id", "conversation_id")
    rows = await sql.conversation_ids_used(
        tx, organization_ids=proposed["organization_id"], ids=proposed["conversation_id"]
    )
    closed = {row["id"] for row in rows}
    events = []
    for activity in activities:
        if activity.conversation_id in closed:
            activity.conversation_id = new_id()
        events.append(facts.status_changed(activity.organization_id, activity.conversation_id, "opened"))
        events.append(facts.entered_queue(activity.organization_id, activity.conversation_id))
    await sql.conversations_insert(tx, **columns(activities, *_THREAD, "conversation_id", "last_message_at"))
    return events


async def _reopen(tx: Transaction, resolved: Sequence[Any]) -> list[Event]:
    if not resolved:
        return []
    events = []
    for organization_id, conversation_id, owner, lost_owner in await sql.conversations_reopen(
        tx,
        organization_ids=[row["organization_id"] for row in resolved],
        ids=[row["id"] for row in resolved],
        owners=[row["assigned_to_user_id"] for row in resolved],
    ):
        events.append(facts.status_changed(organization_id, conversation_id, "reopened"))
        if lost_owner:
            events += facts.hands_changed(organization_id, conversation_id, "release", before=lost_owner, after=None)
        elif not owner:
            events.append(facts.entered_queue(organization_id, conversation_id))
    return events


def _superseded(activity: _Activity) -> list[Event]:
    return [
        Event(
            organization_id=activity.organization_id,
            conversation_superseded=MessagesMoved(
                from_conversation_id=proposal, to_conversation_id=activity.conversation_id, message_ids=message_ids
            ),
        )
        for proposal, message_ids in activity.proposals.items()
        if proposal != activity.conversation_id
    ]
