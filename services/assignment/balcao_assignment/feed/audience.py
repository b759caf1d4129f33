"""Which of the feed's events one reader gets. No I/O.

A query for each reader would not keep up with a busy desk. So Postgres says once for each reader what they can see, and
once for each event whose its subject is now, and they are matched here.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from balcao.assignment.v1.feed_pb2 import LiveEvent
from balcao_runtime.callers import Caller

_CHANGES_OF_OWNER = frozenset(
    ("conversation.claimed", "conversation.transferred", "conversation.released", "conversation.routed",
     "ai.handoff_triggered", "lead.assigned")
)  # fmt: skip
_HIDDEN_REMEMBERED = 500


class Standing(NamedTuple):
    is_manager: bool
    sees_unowned: bool
    sees_colleagues: bool


@dataclass(frozen=True, slots=True)
class Entry:
    """A row of `feed_page`."""

    position: int
    event: LiveEvent
    scope: str
    subject_id: str | None
    found: bool
    owner_user_id: str | None
    is_with_ai: bool | None
    leased_by: str | None
    audience: str | None
    recipient_user_id: str | None

    @classmethod
    def of(cls, row: Any) -> "Entry":
        values = dict(row.items())
        event = LiveEvent.FromString(values.pop("payload"))
        event.id = str(row["position"])
        return cls(event=event, **values)


class Reader:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        # What they were last told has left their sight, so that further changes of hands do not repeat it.
        self._hidden: dict[str | None, None] = {}

    def pick(self, entries: Iterable[Entry], standing: Standing) -> Iterator[LiveEvent]:
        for entry in entries:
            if self._gets(entry, standing):
                self._hidden.pop(entry.subject_id, None)
                yield entry.event
            elif self._has_lost(entry, standing):
                self._hidden[entry.subject_id] = None
                if len(self._hidden) > _HIDDEN_REMEMBERED:
                    del self._hidden[next(iter(self._hidden))]
                yield LiveEvent(
                    id=entry.event.id, type=f"{entry.scope}.hidden", **{f"{entry.scope}_id": entry.subject_id}
                )

    def _gets(self, entry: Entry, standing: Standing) -> bool:
        me = self.caller.id
        match entry.scope:
            case "conversation" | "lead":
                is_the_ais = self.caller.is_ai and (entry.is_with_ai or entry.leased_by == me)
                return entry.found and bool(is_the_ais or self._sees(entry.owner_user_id, standing))
            case "notice" if entry.audience == "recipient":
                return entry.recipient_user_id == me
            case "notice":
                return standing.is_manager or (entry.audience, entry.owner_user_id) == ("managers_and_owner", me)
            case "reset":
                return entry.subject_id == me or (entry.subject_id is None and not standing.is_manager)
            case _:
                return True

    def _has_lost(self, entry: Entry, standing: Standing) -> bool:
        return (
            entry.event.type in _CHANGES_OF_OWNER
            and entry.subject_id not in self._hidden
            and self._sees(entry.event.from_user_id or None, standing)
        )

    def _sees(self, owner: str | None, standing: Standing) -> bool:
        return owner == self.caller.id or (standing.sees_colleagues if owner else standing.sees_unowned)
