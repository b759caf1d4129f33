"""Availability and heartbeats."""

from dataclasses import asdict

from balcao.events.v1.events_pb2 import Event, MemberChanged
from balcao.routing.v1 import routing_pb2 as pb
from balcao_routing.decision import is_offline, why_ineligible
from balcao_routing.desks import Desk, add_attendants, read_policies
from balcao_routing.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import Forbidden, no_such
from balcao_runtime.events.log import append
from balcao_runtime.paging import Page, id_key


class AttendantHandlers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def SetAvailability(self, request: pb.SetAvailabilityRequest, caller: Caller) -> pb.SetAvailabilityResponse:
        if request.user_id != caller.id and not caller.is_at_least("manager"):
            raise Forbidden("Only a manager can set a colleague's availability.", details={"min_role": "manager"})
        async with self._db.transaction(caller) as tx:
            await _read_one(tx, caller, request.user_id)
            await sql.availability_set(
                tx,
                organization_id=caller.organization_id,
                user_id=request.user_id,
                is_available=request.is_available if request.HasField("is_available") else None,
                capacity=request.capacity if request.HasField("capacity") else None,
                # A manager's word does not show that the attendant is there.
                heartbeat=request.is_available and request.user_id == caller.id,
            )
            await _announce(tx, caller, request.user_id)
            (attendant,) = _describe(await _read_one(tx, caller, request.user_id))
        return pb.SetAvailabilityResponse(attendant=attendant)

    async def SendHeartbeat(self, request: pb.SendHeartbeatRequest, caller: Caller) -> pb.SendHeartbeatResponse:
        async with self._db.transaction(caller) as tx:
            before = await _read_one(tx, caller, caller.id)
            await sql.availability_set(
                tx,
                organization_id=caller.organization_id,
                user_id=caller.id,
                is_available=None,
                capacity=None,
                heartbeat=True,
            )
            after = await _read_one(tx, caller, caller.id)
            # Only a heartbeat that brings someone back is news. The margin covers a lapse just before this
            # commits, which routing may have seen.
            if is_offline(before.attendants[0], after.policy, after.now + after.policy.heartbeat_timeout / 2):
                await _announce(tx, caller, caller.id)
        return pb.SendHeartbeatResponse(attendant=_describe(after)[0])

    async def ListAttendants(self, request: pb.ListAttendantsRequest, caller: Caller) -> pb.ListAttendantsResponse:
        page = Page(request, user_id=id_key)
        async with self._db.transaction(caller) as tx:
            attendants = _describe(await _read(tx, caller))
        after = str(page.arguments["after_user_id"] or "")
        rows, token = page.cut([{"user_id": a.user_id, "attendant": a} for a in attendants if a.user_id > after])
        return pb.ListAttendantsResponse(attendants=[row["attendant"] for row in rows], next_page_token=token)


async def _read(tx: Transaction, caller: Caller, *, only: str | None = None) -> Desk:
    desks = await read_policies(tx)
    if not desks:
        raise Forbidden("You are not a member of this organization.")
    await add_attendants(tx, desks, only=only)
    return desks[caller.organization_id]


async def _read_one(tx: Transaction, caller: Caller, user_id: str) -> Desk:
    desk = await _read(tx, caller, only=user_id)
    if not desk.attendants:
        raise no_such("attendant")
    return desk


def _describe(desk: Desk) -> list[pb.Attendant]:
    reasons = [(attendant, why_ineligible(attendant, desk.policy, desk.now)) for attendant in desk.attendants]
    return [from_row(pb.Attendant, asdict(a), is_eligible=not why, ineligible_reason=why) for a, why in reasons]


async def _announce(tx: Transaction, caller: Caller, user_id: str) -> None:
    await append(tx, [Event(organization_id=caller.organization_id, attendant_changed=MemberChanged(user_id=user_id))])
