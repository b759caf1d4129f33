"""Reads a conversation's whole history into the facts that reports count. No I/O."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple


class Message(NamedTuple):
    created_at: datetime
    arrival: int
    sent_at: datetime
    # Null for the customer's.
    sent_via: str | None
    sent_by_user_id: str | None
    authority: str | None


class Move(NamedTuple):
    created_at: datetime
    reason: str
    cause: str | None
    from_user_id: str | None
    to_user_id: str | None
    queued_at: datetime | None
    was_with_ai: bool
    was_live: bool


class Ending(NamedTuple):
    created_at: datetime
    status: str
    owner_user_id: str | None
    was_with_ai: bool
    heard_up_to: int


class Fact(NamedTuple):
    kind: str
    user_id: str | None
    at: datetime
    seconds: float | None = None


def first_times(messages: Sequence[Message]) -> tuple[datetime | None, datetime | None]:
    """The customer's earliest message, and the earliest that a member wrote."""
    inbound = min((m.sent_at for m in messages if not m.sent_via), default=None)
    return inbound, min((m.sent_at for m in messages if m.sent_by_user_id), default=None)


def facts_of(messages: Iterable[Message], moves: Iterable[Move], endings: Iterable[Ending]) -> list[Fact]:
    """Each list is in its own order: messages by arrival, without notes."""
    story = _Story()
    facts: list[Fact] = []
    steps: list[Iterable[Message | Move | Ending]] = [messages, moves, endings]
    for step in heapq.merge(*steps, key=lambda step: step.created_at):
        match step:
            case Message():
                facts += story.hear(step)
            case Move():
                facts += story.move(step)
            case Ending():
                facts += story.end(step)
    return facts


class _Story:
    def __init__(self) -> None:
        self._unanswered: list[Message] = []
        # Until a person answers it.
        self._handoff_at: datetime | None = None
        self._ai_has_left = False
        # Since the last ending, or it would count as resolved without a handoff.
        self._ai_was_relieved = False

    def hear(self, message: Message) -> Iterator[Fact]:
        if not message.sent_via:
            self._unanswered.append(message)
        elif self._answers(message):
            first = min((m.sent_at for m in self._unanswered), default=None)
            start = max(filter(None, (first, self._handoff_at)), default=None)
            if start and message.sent_by_user_id:
                yield Fact("response", message.sent_by_user_id, message.sent_at, _seconds(start, message.sent_at))
            self._unanswered, self._handoff_at = [], None

    def _answers(self, message: Message) -> bool:
        """The AI's goodbye ends no wait, and neither does an integration's notice."""
        if message.sent_via == "ai":
            return not self._ai_has_left or message.authority in ("approved_reply", "operator_turn")
        return message.sent_via != "integration"

    def move(self, move: Move) -> Iterator[Fact]:
        at = move.created_at
        if move.queued_at:
            yield Fact("queue_wait", move.to_user_id, at, _seconds(move.queued_at, at))
        if move.reason == "transfer":
            yield Fact("transfer_in", move.to_user_id, at)
            if move.from_user_id:
                yield Fact("transfer_out", move.from_user_id, at)
        # A reopened conversation whose owner is away was theirs only in name.
        if move.from_user_id and move.was_live and move.cause != "owner_ineligible":
            yield Fact("passed_on", move.from_user_id, at)
        if move.reason == "handoff":
            yield Fact("handoff", None, at)
            self._handoff_at = at
        if move.was_with_ai and not self._ai_was_relieved:
            yield Fact("ai_not_resolved", None, at)
            self._ai_was_relieved = True
        self._ai_has_left = move.cause != "returned_to_ai"
        # Back with the AI and with nothing to answer, the customer waits for nobody.
        if not self._ai_has_left and not self._unanswered:
            self._handoff_at = None

    def end(self, ending: Ending) -> Iterator[Fact]:
        is_resolved = ending.status == "resolved"
        yield Fact("resolved" if is_resolved else "closed", ending.owner_user_id, ending.created_at)
        if ending.was_with_ai and not self._ai_was_relieved:
            yield Fact("ai_resolved" if is_resolved else "ai_not_resolved", None, ending.created_at)
        # A message that it had not heard of yet goes on to reopen it.
        self._unanswered = [message for message in self._unanswered if message.arrival > ending.heard_up_to]
        self._handoff_at, self._ai_was_relieved = None, False


def _seconds(start: datetime, end: datetime) -> float:
    """A provider's clock can be ahead of ours."""
    return max(0.0, (end - start).total_seconds())
