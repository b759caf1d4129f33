"""Logging in, and trading a session for a caller token."""

from datetime import datetime

from balcao.directory.v1 import directory_pb2 as pb
from balcao.events.v1.events_pb2 import Event, MemberChanged
from balcao_directory import passwords
from balcao_directory.config import DirectorySettings
from balcao_directory.credentials import new_secret
from balcao_directory.names import fold_email
from balcao_directory.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Transaction
from balcao_runtime.errors import Unauthenticated, invalid_field
from balcao_runtime.events.log import append
from balcao_runtime.service import Runtime


async def open_session(tx: Transaction, organization_id: str, user_id: str, seconds: float) -> tuple[str, datetime]:
    """Return a new session's token and its expiry."""
    token, token_hash = new_secret("bs_")
    expires_at = await sql.session_insert(
        tx, organization_id=organization_id, user_id=user_id, token_hash=token_hash, seconds=seconds
    )
    return token, expires_at


class SessionHandlers:
    def __init__(self, runtime: Runtime[DirectorySettings]) -> None:
        self._db = runtime.db
        self._session_seconds = runtime.settings.session_seconds

    async def CreateSession(self, request: pb.CreateSessionRequest, caller: Caller) -> pb.CreateSessionResponse:
        async with self._db.lookup() as connection:
            login = await sql.login_find(
                connection, slug=request.organization.strip().lower(), email=fold_email(request.email)
            )
        if not await passwords.matches(login and login["hash"], request.password):
            raise Unauthenticated("The organization, e-mail or password is wrong.", code="invalid_credentials")
        member = Caller.user(login["organization_id"], login["user_id"], login["role"])
        async with self._db.transaction(member) as tx:
            token, expires_at = await open_session(tx, member.organization_id, member.id, self._session_seconds)
        return from_row(pb.CreateSessionResponse, login, token=token, expires_at=expires_at)

    async def ChangePassword(self, request: pb.ChangePasswordRequest, caller: Caller) -> pb.ChangePasswordResponse:
        who = {"organization_id": caller.organization_id, "user_id": caller.id}
        async with self._db.transaction(caller) as tx:
            current = await sql.password_get(tx, **who)
        if current and not await passwords.matches(current, request.current_password):
            raise invalid_field("current_password", "is wrong")
        new_hash = await passwords.hash_password(request.new_password)
        async with self._db.transaction(caller) as tx:
            if not await sql.password_replace(tx, hash=new_hash, checked_hash=current, **who):
                raise invalid_field("current_password", "is wrong")
            changed = MemberChanged(user_id=caller.id)
            await append(tx, [Event(organization_id=caller.organization_id, member_password_changed=changed)])
        return pb.ChangePasswordResponse()
