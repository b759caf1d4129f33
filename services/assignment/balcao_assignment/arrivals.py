"""Opens, reopens and updates conversations as ingest stores messages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from balcao.events.v1.events_pb2 import Event
from balcao_assignment import facts
from balcao_assignment.contacts import Contacts, Thread
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.events.log import fact_of
from balcao_runtime.ids import new_id


class _Message(NamedTuple):
    id: str
    sent_at: datetime
    # Empty for the customer's.
    sent_via: str
    # The conversation that ingest stored it under.
    proposal: str


@dataclass
class _Activity:
    """A batch's messages in one conversation."""

    organization_id: str
    contact_id: str
    channel_id: str
    conversation_id: str
    is_blocked: bool
    # Written in a conversation through the API. For the others, ingest could only propose one.
    is_reply: bool
    messages: list[_Message] = field(default_factory=list)

    @property
    def thread(self) -> Thread:
        return self.organization_id, self.contact_id, self.channel_id

    @property
    def has_inbound(self) -> bool:
        return any(not message.sent_via for message in self.messages)

    @property
    def last_message_at(self) -> datetime:
        return max(message.sent_at for message in self.messages)

    @property
    def first_status(self) -> str:
        """Nobody is waiting until the customer writes."""
        return "open" if self.has_inbound else "resolved"


async def apply_messages(
    tx: Transaction, events: Sequence[Event], contacts: Contacts, current: Mapping[Thread, Any]
) -> list[Event]:
    """A customer's message ends up in a live conversation, and one typed on the phone in a current one."""
    activities = _gather(events, contacts)
    if not activities:
        return []
    homeless, resolved, late_replies = [], [], []
    for activity in activities:
        row = current.get(activity.thread)
        if activity.is_reply:
            if row is None or row["id"] != activity.conversation_id:
                late_replies.append(activity)
        elif row is None:
            homeless.append(activity)
        else:
            activity.conversation_id = row["id"]
            if activity.has_inbound and not row["is_live"]:
                resolved.append(row)

    await _follow_merges(tx, late_replies)
    happened = await _open(tx, homeless) + await _reopen(tx, resolved)
    await _touch(tx, activities)
    return happened + [event for activity in activities for event in _superseded(activity)]


async def _touch(tx: Transaction, activities: Sequence[_Activity]) -> None:
    rows = [(a.organization_id, a.conversation_id, m.id, m.sent_at, m.sent_via) for a in activities for m in a.messages]
    names = ("organization_ids", "ids", "message_ids", "sent_ats", "sent_vias")
    await sql.conversations_touch(tx, **dict(zip(names, zip(*rows, strict=True), strict=True)))


def _superseded(activity: _Activity) -> list[Event]:
    misplaced = defaultdict(list)
    for message in activity.messages:
        if message.proposal != activity.conversation_id:
            misplaced[message.proposal].append(message.id)
    return [
        facts.superseded(activity.organization_id, proposal, activity.conversation_id, message_ids)
        for proposal, message_ids in misplaced.items()
    ]


def _gather(events: Sequence[Event], contacts: Contacts) -> list[_Activity]:
    """Group replies by the conversation they were written in, and the rest by contact and channel."""
    activities: dict[tuple[str, ...], _Activity] = {}
    for event in events:
        message = fact_of(event)
        is_reply = message.sent_via not in ("", "phone")
        contact = contacts[event.organization_id, message.contact_id]
        thread = (event.organization_id, contact.survivor_id, message.channel_id)
        activity = activities.setdefault(
            (event.organization_id, message.conversation_id) if is_reply else thread,
            _Activity(*thread, message.conversation_id, contact.is_blocked, is_reply),
        )
        activity.conversation_id = message.conversation_id
        sent_at = message.sent_at.ToDatetime(UTC)
        activity.messages.append(_Message(message.message_id, sent_at, message.sent_via, message.conversation_id))
    return list(activities.values())


async def _existing(tx: Transaction, activities: Sequence[_Activity]) -> dict[tuple[str, str], str | None]:
    """The activities' conversations that exist, each with the one that it was merged into."""
    if not activities:
        return {}
    named = columns(activities, "organization_id", "conversation_id")
    rows = await sql.conversation_ids_used(tx, organization_ids=named["organization_id"], ids=named["conversation_id"])
    return {(row["organization_id"], row["id"]): row["merged_into"] for row in rows}


async def _follow_merges(tx: Transaction, replies: Sequence[_Activity]) -> None:
    """A reply that raced a close stays where it was written. One that raced a merge goes with the rest."""
    merged = await _existing(tx, replies)
    for reply in replies:
        reply.conversation_id = merged.get((reply.organization_id, reply.conversation_id)) or reply.conversation_id


async def _open(tx: Transaction, activities: Sequence[_Activity]) -> list[Event]:
    if not activities:
        return []
    used = await _existing(tx, activities)
    events = []
    for activity in activities:
        if (activity.organization_id, activity.conversation_id) in used:
            activity.conversation_id = new_id()
        events.append(facts.status_changed(activity.organization_id, activity.conversation_id, "opened"))
        if activity.has_inbound:
            events.append(facts.entered_queue(activity.organization_id, activity.conversation_id))
    keys = ("organization_id", "conversation_id", "contact_id", "channel_id")
    await sql.conversations_insert(tx, **columns(activities, *keys, "first_status", "is_blocked", "last_message_at"))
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
