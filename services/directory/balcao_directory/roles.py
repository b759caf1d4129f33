"""Changing a member's role, and removing a member. Postgres guards both: see directory.guard_member."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

import asyncpg

from balcao.directory.v1 import directory_pb2 as pb
from balcao.events.v1.events_pb2 import Event, MemberChanged, RoleChanged
from balcao_directory.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row, word_of
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import Conflict, Forbidden, no_such
from balcao_runtime.events.log import append


@contextlib.asynccontextmanager
async def editing_member(db: Database, caller: Caller, user_id: str) -> AsyncIterator[tuple[Transaction, Any]]:
    """Yield a transaction and the member's row. An organization's edits take turns, each seeing the one before."""
    async with db.transaction(caller) as tx:
        await sql.team_lock(tx, organization_id=caller.organization_id)
        if not await sql.caller_is_admin(tx):
            raise Forbidden("You are no longer an admin.", details={"min_role": "admin"})
        member = await sql.member_get(tx, organization_id=caller.organization_id, user_id=user_id)
        if member is None:
            raise no_such("member")
        try:
            yield tx, member
        except asyncpg.CheckViolationError as error:
            if error.as_dict().get("constraint_name") != "last_admin":
                raise
            raise Conflict("This is the last admin. Make someone else an admin first.", code="last_admin") from None


class RoleHandlers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def ChangeRole(self, request: pb.ChangeRoleRequest, caller: Caller) -> pb.ChangeRoleResponse:
        role = str(word_of(request, "role"))
        async with editing_member(self._db, caller, request.user_id) as (tx, member):
            if role != member["role"]:
                changed = RoleChanged(user_id=request.user_id, previous_role=member["role"], role=role)
                await append(tx, [Event(organization_id=caller.organization_id, member_role_changed=changed)])
                await sql.member_set_role(
                    tx, organization_id=caller.organization_id, user_id=request.user_id, role=role
                )
        return pb.ChangeRoleResponse(member=from_row(pb.Member, member, role=role))

    async def RemoveMember(self, request: pb.RemoveMemberRequest, caller: Caller) -> pb.RemoveMemberResponse:
        async with editing_member(self._db, caller, request.user_id) as (tx, _):
            # The event goes first, because an admin who has removed themselves can append nothing.
            removed = MemberChanged(user_id=request.user_id)
            await append(tx, [Event(organization_id=caller.organization_id, member_removed=removed)])
            await sql.member_remove(tx, organization_id=caller.organization_id, user_id=request.user_id)
        return pb.RemoveMemberResponse()
