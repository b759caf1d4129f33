"""How soon routing fills a slot, and how fast it empties a queue."""

import time
from collections import Counter

from bench import load
from bench.desk import Desk, expect, sql
from bench.disk import watching_for_stalls
from bench.figures import Figures
from bench.streams import listening


async def fill_every_slot(desk: Desk) -> int:
    """Turn routing on with every agent available and full, and return their capacity."""
    await desk.log_agents_in()
    capacity = max(Counter(row["owner"] for row in await desk.ask(sql.live) if row["owner"]).values())
    # With no heartbeats to send, they stay available for the whole run.
    routing = {"mode": "round_robin", "default_capacity": capacity, "heartbeat_timeout_seconds": 0}
    await desk.call(desk.manager, "PATCH", "/settings", routing=routing)
    for agent in desk.agents:
        await desk.call(agent, "PUT", f"/attendants/{agent.id}/availability", is_available=True)
    await desk.caught_up()
    return capacity


async def freed_slot(desk: Desk, figures: Figures, seconds: float) -> None:
    """From sending an agent's resolve until an event stream announces their next conversation."""
    await fill_every_slot(desk)
    with watching_for_stalls(desk.site.data.path if desk.site.data else None) as stalls:
        spans = await _free_slots(desk, int(seconds * 20))
    milliseconds = [(end - start) * 1000 for start, end in spans]
    unstalled = [(end - start) * 1000 for start, end in spans if not any(a < end and start < b for a, b in stalls)]
    figures.values |= {
        "slot_p50_ms": load.percentile(milliseconds, 0.5),
        "slot_p99_ms": load.percentile(milliseconds, 0.99),
        "slot_unstalled_p99_ms": load.percentile(unstalled, 0.99),
        "slot_unstalled": len(unstalled),
        "slots": len(spans),
    }

    number = next(iter(desk.numbers.values()))
    refill = desk.texts([desk.newcomer(number) for _ in milliseconds], len(milliseconds), newcomers=False)
    await load.flat_out(desk.site.url, refill.requests, connections=16, seconds=60)
    await desk.caught_up()


async def _free_slots(desk: Desk, count: int) -> list[tuple[float, float]]:
    held, spans = {row["owner"]: row["id"] for row in await desk.ask(sql.live)}, []
    async with listening(desk, [desk.manager]) as (stream,):
        for agent, next_in_line in zip(desk.agents[:count], await desk.ask(sql.queue), strict=False):
            mark, started = len(stream.pieces), time.perf_counter()
            await desk.call(agent, "POST", f"/conversations/{held[agent.id]}/resolve")
            spans.append((started, await stream.wait_for(b"event: conversation.routed", since=mark)))
            routed = await desk.call(agent, "GET", f"/conversations/{next_in_line}")
            expect(routed["assigned_to_user_id"], agent.id, "the owner of the next in line")
            await desk.caught_up()
    return spans


async def drain(desk: Desk, figures: Figures, seconds: float) -> None:
    """From sending the setting that makes room for the whole queue, until it is empty."""
    capacity, queue = await fill_every_slot(desk), await desk.ask(sql.queue)
    capacity += -(-len(queue) // len(desk.agents))
    before, started = desk.site.processor_seconds(), time.perf_counter()
    await desk.call(desk.manager, "PATCH", "/settings", routing={"default_capacity": capacity})
    figures.values["drain_s"] = await desk.until(sql.queue_is_empty) - started
    figures.values["drained"], after = len(queue), desk.site.processor_seconds()
    figures.add_costs("drain", before, after, len(queue))
    await desk.caught_up()

    expect(await desk.ask(sql.routed, ids=queue), queue, "the order in which the queue was served")
    loads = Counter(row["owner"] for row in await desk.ask(sql.live))
    expect(max(loads.values()), capacity, "the highest load")
