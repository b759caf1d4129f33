"""Event streams: how soon they announce a message, and that each gets exactly what its reader may see."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from urllib.parse import urlsplit

from bench import load
from bench.desk import Desk, Member, Texts, Wrong, expect, sql
from bench.figures import Figures

STREAMS = 1000
TEXT_RATE = 100
_OPENING_AT_ONCE = 100
_WAIT_SECONDS = 60
_RECEIVED = re.compile(rb'event: message\.received\ndata: [^\n]*?"message_id":"([^"]+)"')


class Stream(asyncio.Protocol):
    """It only keeps what arrives and when. Reading that is left for after the run."""

    def __init__(self, reader: Member) -> None:
        self.reader = reader
        self.pieces: list[tuple[float, bytes]] = []
        self.news = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.pieces.append((time.perf_counter(), data))
        self.news.set()

    async def wait_for(self, text: bytes, *, since: int = 0) -> float:
        """When the text arrived, in the pieces from that one on."""
        async with asyncio.timeout(_WAIT_SECONDS):
            while True:
                self.news.clear()
                for place in range(since, len(self.pieces)):
                    at, piece = self.pieces[place]
                    if text in (self.pieces[place - 1][1][-len(text) :] if place else b"") + piece:
                        return at
                since = len(self.pieces)
                await self.news.wait()

    def received(self) -> Iterator[tuple[bytes, float]]:
        """Each announced message's id, and when the announcement was whole."""
        rest = b""
        for at, piece in self.pieces:
            whole, _, rest = (rest + piece).rpartition(b"\n\n")
            yield from ((key, at) for key in _RECEIVED.findall(whole))


@contextlib.asynccontextmanager
async def listening(desk: Desk, readers: Sequence[Member]) -> AsyncIterator[list[Stream]]:
    url, loop = urlsplit(desk.site.url), asyncio.get_running_loop()
    is_secure = url.scheme == "https"
    with contextlib.ExitStack() as stack:

        async def open_one(reader: Member) -> Stream:
            transport, stream = await loop.create_connection(
                lambda: Stream(reader), str(url.hostname), url.port or (443 if is_secure else 80), ssl=is_secure or None
            )
            stack.callback(transport.abort)
            transport.write(load.request(desk.site.url, "GET", "/api/v1/events", reader.headers))
            await stream.wait_for(b"\r\n")
            expect(stream.pieces[0][1][9:12], b"200", "the status of a stream")
            await stream.wait_for(b"stream.ready")
            return stream

        streams = []
        for start in range(0, len(readers), _OPENING_AT_ONCE):
            streams += await asyncio.gather(*map(open_one, readers[start : start + _OPENING_AT_ONCE]))
        yield streams


async def delays(
    desk: Desk, streams: Sequence[Stream], texts: Texts, outcome: load.Outcome
) -> tuple[list[float], list[float]]:
    """The milliseconds from each text's webhook to each of its deliveries: of all, and of those with an owner."""
    due = {texts.external_ids[place]: outcome.due[place] for place in outcome.accepted}
    rows = await desk.ask(sql.messages_named, external_ids=list(due))
    sent = {key.encode(): due[external_id] for external_id, key, _ in rows}
    # Everybody gets this, after everything else.
    marks = [len(stream.pieces) for stream in streams]
    await desk.call(desk.manager, "PATCH", "/settings", canonical_conversation_tags=[str(time.time())])
    try:
        for stream, mark in zip(streams, marks, strict=True):
            await stream.wait_for(b"event: settings.changed", since=mark)
    except TimeoutError:
        raise Wrong("A stream ended or stalled.") from None

    owned = {key.encode() for _, key, owner in rows if owner}
    milliseconds: list[float] = []
    own: list[float] = []
    for stream in streams:
        me, got = stream.reader.id, list(stream.received())
        visible = sorted(key.encode() for _, key, owner in rows if owner in (None, me) or me == desk.manager.id)
        expect(sorted(key for key, _ in got) == visible, True, "a stream has its reader's messages, once each")
        milliseconds += [(at - sent[key]) * 1000 for key, at in got]
        own += [(at - sent[key]) * 1000 for key, at in got if key in owned]
    return milliseconds, own


async def many_streams(desk: Desk, figures: Figures, seconds: float) -> None:
    """Every agent has five open. Most texts are for the queue, which all of them see."""
    await desk.log_agents_in()
    texts = desk.texts(await desk.customers(), int(seconds * TEXT_RATE), newcomers=False)
    async with listening(desk, (desk.agents * STREAMS)[:STREAMS]) as streams:
        before = desk.site.processor_seconds()
        outcome = await load.at_rate(desk.site.url, texts.requests, rate=TEXT_RATE, connections=TEXT_RATE)
        await desk.caught_up()
        after = desk.site.processor_seconds()
        milliseconds, own = await delays(desk, streams, texts, outcome)
    expect(set(outcome.statuses) - {503}, {200}, "statuses of the texts")
    milliseconds.sort()
    figures.values["streams_p50_ms"] = load.percentile(milliseconds, 0.5)
    figures.values["streams_p99_ms"] = load.percentile(milliseconds, 0.99)
    figures.values["streams_own_p99_ms"] = load.percentile(own, 0.99)
    figures.values["streams_rate"] = len(milliseconds) / outcome.seconds
    figures.series["streams_ms"] = [milliseconds[len(milliseconds) * share // 200] for share in range(200)]
    figures.add_costs("streams", before, after, len(milliseconds))
