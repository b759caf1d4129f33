"""Opens, reopens and updates conversations as ingest stores messages."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from balcao.events.v1.events_pb2 import Event, MessageStored
from balcao_assignment import facts
from balcao_assignment.ai.answering import answer
from balcao_assignment.contacts import Contacts, Thread
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import Key, arrays, columns
from balcao_runtime.events.log import fact_of
from balcao_runtime.ids import new_id

_PEOPLE = ("user", "phone")


class _Message(NamedTuple):
    id: str
    sent_at: datetime
    # `customer`, `for_a_person` (the AI on a person's word), or else its `sent_via`.
    voice: str
    # The conversation that ingest stored it under.
    proposal: str
    # Among the batch's events.
    place: int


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
    def key(self) -> Key:
        return self.organization_id, self.conversation_id

    @property
    def has_inbound(self) -> bool:
        return any(message.voice == "customer" for message in self.messages)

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
    opened, queued = await _open(tx, homeless)
    reopened, requeued = await _reopen(tx, resolved)
    await _hear_people(tx, activities)
    started = await _start_with_ai(tx, queued + requeued)
    await _touch(tx, activities)
    with_ai = started | {row["id"] for row in current.values() if row["assignee_kind"] == "ai"}
    return [
        *opened,
        *reopened,
        *(facts.entered_queue(*key) for key in queued + requeued if key[1] not in started),
        *await answer(tx, _unanswered([activity for activity in activities if activity.conversation_id in with_ai])),
        *(event for activity in activities for event in _superseded(activity)),
    ]


async def _hear_people(tx: Transaction, activities: Sequence[_Activity]) -> None:
    """Any person's reply revokes the AI's turns, and one from the phone also silences it."""
    voices = [(activity, {message.voice for message in activity.messages}) for activity in activities]
    if replied := sorted({activity.key for activity, heard in voices if not heard.isdisjoint(_PEOPLE)}):
        await sql.ai_revoke(tx, **arrays(replied))
    if typed := [activity for activity, heard in voices if "phone" in heard]:
        await sql.ai_silence(tx, **columns(typed, "organization_id", "conversation_id"))


async def _start_with_ai(tx: Transaction, keys: Sequence[Key]) -> set[str]:
    enabled = {row["organization_id"] for row in await sql.ai_policies(tx) if row["enabled"]} if keys else set()
    keys = [key for key in keys if key[0] in enabled]
    return {row[0] for row in await sql.ai_start(tx, **arrays(keys))} if keys else set()


def _unanswered(activities: Sequence[_Activity]) -> dict[Key, list[str]]:
    """The customer's messages that no person has replied to since. An AI's reply may not have seen them."""
    found: defaultdict[Key, list[str]] = defaultdict(list)
    in_order = sorted(
        (message.place, activity.key, message) for activity in activities for message in activity.messages
    )
    for _, key, message in in_order:
        if message.voice == "customer":
            found[key].append(message.id)
        elif message.voice in _PEOPLE:
            found.pop(key, None)
    return found


def _voice(message: MessageStored) -> str:
    if message.authority in ("approved_reply", "operator_turn"):
        return "for_a_person"
    return message.sent_via or "customer"


async def _touch(tx: Transaction, activities: Sequence[_Activity]) -> None:
    rows = [(a.organization_id, a.conversation_id, m.id, m.sent_at, m.voice) for a in activities for m in a.messages]
    names = ("organization_ids", "ids", "message_ids", "sent_ats", "voices")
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
    for place, event in enumerate(events):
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
        activity.messages.append(_Message(message.message_id, sent_at, _voice(message), message.conversation_id, place))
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


async def _open(tx: Transaction, activities: Sequence[_Activity]) -> tuple[list[Event], list[Key]]:
    """Also returns those that are in the queue, for now."""
    if not activities:
        return [], []
    used = await _existing(tx, activities)
    for activity in activities:
        if activity.key in used:
            activity.conversation_id = new_id()
    keys = ("organization_id", "conversation_id", "contact_id", "channel_id")
    await sql.conversations_insert(tx, **columns(activities, *keys, "first_status", "is_blocked", "last_message_at"))
    events = [facts.status_changed(*activity.key, "opened") for activity in activities]
    return events, [activity.key for activity in activities if activity.has_inbound]


async def _reopen(tx: Transaction, resolved: Sequence[Any]) -> tuple[list[Event], list[Key]]:
    """Also returns those that nobody held, which are in the queue for now."""
    if not resolved:
        return [], []
    events = []
    for organization_id, conversation_id, _, lost_owner in await sql.conversations_reopen(
        tx,
        organization_ids=[row["organization_id"] for row in resolved],
        ids=[row["id"] for row in resolved],
        owners=[row["assigned_to_user_id"] for row in resolved],
    ):
        events.append(facts.status_changed(organization_id, conversation_id, "reopened"))
        if lost_owner:
            events += facts.hands_changed(organization_id, conversation_id, "release", before=lost_owner, after=None)
    return events, [(row["organization_id"], row["id"]) for row in resolved if not row["assignee_kind"]]
