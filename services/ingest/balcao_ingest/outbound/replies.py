"""Takes a reply and stores it as `sending`."""

import hashlib
from typing import Any

from balcao.assignment.v1 import assignment_pb2
from balcao.events.v1.events_pb2 import Event
from balcao.ingest.v1 import messages_pb2 as pb
from balcao_ingest.inbound.messages import stored_fact
from balcao_ingest.queries import sql
from balcao_ingest.thread import describe_message, visible_conversation
from balcao_runtime.callers import Caller
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import Conflict, invalid_field
from balcao_runtime.events.log import append
from balcao_runtime.ids import new_id
from balcao_runtime.rpc.client import Peers
from balcao_runtime.text import shows_anything


class ReplyHandlers:
    def __init__(self, db: Database, peers: Peers) -> None:
        self._db = db
        self._peers = peers

    async def SendMessage(self, request: pb.SendMessageRequest, caller: Caller) -> pb.SendMessageResponse:
        if not shows_anything(request.body):
            raise invalid_field("body", "shows nothing", code="empty_body")
        async with self._db.transaction(caller) as tx:
            conversation = await visible_conversation(tx, caller, request.conversation_id)
            if repeated := await _earlier_answer(tx, request, caller):
                return repeated
            if not conversation["is_current"]:
                raise Conflict("The conversation is closed.")
            if conversation["assigned_to_user_id"]:
                return await _store(tx, request, caller, conversation)

        claim = assignment_pb2.ClaimConversationRequest(id=request.conversation_id)
        await self._peers.call(claim, assignment_pb2.ClaimConversationResponse, token=caller.token)
        async with self._db.transaction(caller) as tx:
            return await _store(tx, request, caller, await visible_conversation(tx, caller, request.conversation_id))


async def _store(
    tx: Transaction, request: pb.SendMessageRequest, caller: Caller, conversation: Any
) -> pb.SendMessageResponse:
    ids = [new_id()]
    if request.idempotency_key:
        await sql.send_key_insert(tx, **_key(request, caller), fingerprint=_fingerprint(request), message_ids=ids)
        if repeated := await _earlier_answer(tx, request, caller, unless=ids):
            return repeated
    rows = await sql.outbound_insert(
        tx,
        organization_id=caller.organization_id,
        conversation_id=conversation["id"],
        contact_id=conversation["contact_id"],
        channel_id=conversation["channel_id"],
        user_id=caller.id,
        ids=ids,
        bodies=[request.body],
    )
    await sql.outbox_insert(tx, organization_id=caller.organization_id, ids=ids)
    await append(tx, [Event(organization_id=caller.organization_id, message_created=stored_fact(row)) for row in rows])
    return pb.SendMessageResponse(messages=[describe_message(row, caller) for row in rows])


async def _earlier_answer(
    tx: Transaction, request: pb.SendMessageRequest, caller: Caller, *, unless: list[str] | None = None
) -> pb.SendMessageResponse | None:
    earlier = await sql.send_key_get(tx, **_key(request, caller)) if request.idempotency_key else None
    if earlier is None or earlier["message_ids"] == unless:
        return None
    if earlier["fingerprint"] != _fingerprint(request):
        raise Conflict("This idempotency_key was used for another message.", code="idempotency_conflict")
    rows = await sql.messages_get(tx, organization_id=caller.organization_id, ids=earlier["message_ids"])
    return pb.SendMessageResponse(messages=[describe_message(row, caller) for row in rows], idempotent=True)


def _key(request: pb.SendMessageRequest, caller: Caller) -> dict[str, str]:
    return {"organization_id": caller.organization_id, "caller_id": caller.id, "key": request.idempotency_key}


def _fingerprint(request: pb.SendMessageRequest) -> bytes:
    return hashlib.sha256(request.SerializeToString(deterministic=True)).digest()
