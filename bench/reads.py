"""The inbox and the fixed metrics, one request at a time on an otherwise idle mesh."""

import math
import random
import statistics
import time
from datetime import datetime

from bench import load
from bench.desk import Desk, Member, expect, sql
from bench.figures import Figures

# Well within the rate limit of a credential.
_READS = 200
_WARM_UP = 20
_IN_A_TURN = 5
_REPORTS = 9
_PAGE = 50


async def _timed(desk: Desk, member: Member, paths: list[str]) -> list[float]:
    requests = [load.request(desk.site.url, "GET", f"/api/v1{path}", member.headers) for path in paths]
    outcome = await load.flat_out(desk.site.url, requests, connections=1, seconds=60)
    expect(set(outcome.statuses), {200}, f"statuses of {paths[0]}")
    return outcome.milliseconds()


async def inbox(desk: Desk, figures: Figures, seconds: float) -> None:
    for name, (member, paths) in (await _checked_reads(desk)).items():
        milliseconds = (await _timed(desk, member, paths))[_WARM_UP:]
        figures.values[f"{name}_p50_ms"] = statistics.median(milliseconds)
        figures.values[f"{name}_p95_ms"] = load.percentile(milliseconds, 0.95)


async def slowdown(small: Desk, large: Desk) -> float:
    """Of the read that suffers most. The desks take short turns, because a shared machine's speed drifts."""
    small_reads, large_reads = await _checked_reads(small), await _checked_reads(large)
    shares = []
    for name, (small_member, small_paths) in small_reads.items():
        large_member, large_paths = large_reads[name]
        before, after = [], []
        for start in range(0, len(small_paths), _IN_A_TURN):
            before += await _timed(small, small_member, small_paths[start : start + _IN_A_TURN])
            after += await _timed(large, large_member, large_paths[start : start + _IN_A_TURN])
        shares.append(statistics.median(after[_WARM_UP:]) / statistics.median(before[_WARM_UP:]))
    return max(shares)


async def _checked_reads(desk: Desk) -> dict[str, tuple[Member, list[str]]]:
    """Who asks for what, after checking an answer of each kind against the tables."""
    reads: dict[str, tuple[Member, list[str]]] = {}
    live = await desk.ask(sql.live)
    agent = await desk.log_in(desk.site.seeded["agent_emails"][0])
    for role, member in (("agent", agent), ("manager", desk.manager)):
        visible = [row for row in live if role == "manager" or row["owner"] in (None, member.id)]
        owners = [row["owner"] for row in visible]
        counts = {"mine": owners.count(member.id), "unassigned": owners.count(None), "all": len(owners)}
        expect(await desk.call(member, "GET", "/conversations/counts"), counts, f"the {role}'s counts")
        page = {one["id"] for one in (await desk.call(member, "GET", "/conversations"))["conversations"]}
        expect(len(page & {row["id"] for row in visible}), min(_PAGE, len(visible)), f"the {role}'s page")
        queue = (await desk.call(member, "GET", "/conversations?assigned_to=unassigned"))["conversations"]
        expect([one["id"] for one in queue], (await desk.ask(sql.queue))[:_PAGE], f"the {role}'s queue")
        thread = (await desk.call(member, "GET", f"/conversations/{visible[0]['id']}/messages"))["messages"]
        expect([one["id"] for one in thread], await desk.ask(sql.thread, id=visible[0]["id"]), f"the {role}'s thread")

        count = _WARM_UP + _READS
        threads = random.Random(0).choices(visible, k=count)
        reads |= {
            f"{role}_page": (member, ["/conversations"] * count),
            f"{role}_queue": (member, ["/conversations?assigned_to=unassigned"] * count),
            f"{role}_counts": (member, ["/conversations/counts"] * count),
            f"{role}_thread": (member, [f"/conversations/{row['id']}/messages" for row in threads]),
        }
    return reads


async def metrics(desk: Desk, figures: Figures, seconds: float) -> None:
    """The plain formula is both the baseline and the check."""
    report = await desk.call(desk.manager, "GET", "/metrics/attendants")
    figures.values["metrics_ms"] = statistics.median(
        await _timed(desk, desk.manager, ["/metrics/attendants"] * _REPORTS)
    )

    window = {"start": datetime.fromisoformat(report["from"]), "end": datetime.fromisoformat(report["to"])}
    times = []
    for _ in range(3):
        started = time.perf_counter()
        plain, funnel = await desk.ask(sql.plain_figures, **window), await desk.ask(sql.plain_funnel)
        times.append(time.perf_counter() - started)
    figures.values["plain_metrics_ms"] = statistics.median(times) * 1000

    stages = {stage["stage_id"]: stage["count"] for stage in report["funnel"] if stage["count"]}
    expect(stages, dict(map(tuple, funnel)), "the funnel")
    reported = {row["user_id"]: row for row in report["attendants"]}
    expect(
        sum(row["conversations_handled"] for row in reported.values()),
        sum(row["handled"] for row in plain),
        "all handled",
    )
    for user_id, won, lost, handled, mean in plain:
        row = reported[user_id]
        expect((row["won"], row["lost"], row["conversations_handled"]), (won, lost, handled), "an attendant's figures")
        is_close = math.isclose(row["avg_first_response_seconds"] or -1, mean or -1, abs_tol=0.001)
        expect(is_close, True, "an attendant's first response is the plain formula's")
