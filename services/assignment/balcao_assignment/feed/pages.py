"""One read of the feed, cut for each stream. No I/O."""

from collections.abc import Hashable, Sequence

from balcao.assignment.v1.feed_pb2 import LiveEvent, WatchEventsResponse
from balcao_assignment.feed.audience import Entry, Reader


class Page:
    """Readers whom no entry names, and who stand alike, get the same. So most of a desk shares one response."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self._named = {name for entry in entries for name in entry.names}
        self._responses: dict[Hashable, WatchEventsResponse] = {}

    def goes_past(self, cursor: int) -> bool:
        return bool(self._entries) and cursor < self._entries[-1].position

    def response_for(self, reader: Reader, cursor: int, head: int, *, is_first: bool) -> WatchEventsResponse:
        caller = reader.caller
        alike = (caller.id if caller.id in self._named else None, caller.is_ai, reader.standing, cursor, is_first)
        if alike not in self._responses:
            self._responses[alike] = self._cut(reader, cursor, head, is_first=is_first)
        return self._responses[alike]

    def _cut(self, reader: Reader, cursor: int, head: int, *, is_first: bool) -> WatchEventsResponse:
        fresh = [entry for entry in self._entries if entry.position > cursor] if 0 <= cursor < head else []
        is_whole = bool(fresh) and fresh[-1].position - cursor == len(fresh)
        if cursor != head and not is_whole:
            reset = LiveEvent(id=str(head), type="stream.reset", reason="too_old")
            return WatchEventsResponse(events=[reset], cursor=str(head))
        ready = [LiveEvent(id=str(cursor), type="stream.ready")] if is_first else []
        return WatchEventsResponse(events=[*ready, *reader.pick(fresh)], cursor=str(cursor + len(fresh)))
