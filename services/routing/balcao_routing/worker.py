"""Serves the queue. An event only says which organization to look at, so a replay is harmless."""

from collections import defaultdict
from collections.abc import Sequence

from balcao.assignment.v1 import assignment_pb2
from balcao.events.v1.events_pb2 import Event, OrganizationChanged
from balcao_routing.decision import Waiting, decide, free_slots, skipped_until
from balcao_routing.desks import Desk, add_attendants, read_policies
from balcao_routing.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.events.log import append
from balcao_runtime.rpc.client import Peers

# One pass's picks for one organization. A longer backlog takes more passes, with other organizations in between.
_MAX_PICKS = 250


class Router:
    def __init__(self, db: Database, peers: Peers) -> None:
        self._db = db
        self._peers = peers

    async def serve_queues(self, tx: Transaction, events: Sequence[Event]) -> None:
        woken = {event.organization_id for event in events}
        desks = {key: desk for key, desk in (await read_policies(tx)).items() if key in woken}
        desks = {key: desk for key, desk in desks.items() if desk.policy.mode != "manual"}
        if not desks:
            return
        await add_attendants(tx, desks)

        picks = []
        unfinished = set()
        for organization_id, queue in (await _read_queues(tx, desks)).items():
            desk = desks[organization_id]
            decision = decide(queue, desk.attendants, desk.policy, desk.now)
            picks += [
                assignment_pb2.Pick(organization_id=organization_id, conversation_id=conversation_id, user_id=user_id)
                for conversation_id, user_id in decision.picks[:_MAX_PICKS]
            ]
            if len(decision.picks) >= _MAX_PICKS:
                unfinished.add(organization_id)
            if decision.retry_at:
                await sql.alarm_set(tx, organization_id=organization_id, due_at=decision.retry_at)
        if picks:
            request = assignment_pb2.RouteConversationsRequest(picks=picks)
            response = await self._peers.call(request, assignment_pb2.RouteConversationsResponse)
            unfinished.update(response.stale_organization_ids)
        await _look_again(tx, sorted(unfinished))

    async def ring_alarms(self) -> None:
        async with self._db.lookup() as connection:
            due = await sql.alarms_due(connection)
        if due:
            async with self._db.transaction(Caller.system(due)) as tx:
                await _look_again(tx, [row["organization_id"] for row in await sql.alarms_take(tx)])


async def _read_queues(tx: Transaction, desks: dict[str, Desk]) -> dict[str, list[Waiting]]:
    """Enough of each queue's head to fill the free slots, even if every one that was just released is passed over."""
    slots = {key: min(free_slots(desk.attendants, desk.policy, desk.now), _MAX_PICKS) for key, desk in desks.items()}
    limits = {key: count for key, count in slots.items() if count}
    queues: dict[str, list[Waiting]] = {}
    while limits:
        read = defaultdict(list)
        for row in await sql.queue_heads(tx, organization_ids=list(limits), limits=list(limits.values())):
            releases = dict(zip(row["released_by"], row["released_at"], strict=True))
            read[row["organization_id"]].append(Waiting(row["id"], releases))
        queues |= read
        limits = {
            key: limits[key] * 2
            for key, queue in read.items()
            if len(queue) == limits[key] and _open_to_anyone(queue, desks[key]) < slots[key]
        }
    return queues


def _open_to_anyone(queue: Sequence[Waiting], desk: Desk) -> int:
    return sum(not skipped_until(waiting, desk.policy, desk.now) for waiting in queue)


async def _look_again(tx: Transaction, organization_ids: Sequence[str]) -> None:
    await append(tx, [Event(organization_id=key, routing_due=OrganizationChanged()) for key in organization_ids])
