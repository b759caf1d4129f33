"""Reading a conversation's messages."""

from typing import Any

from balcao.ingest.v1 import messages_pb2 as pb
from balcao_ingest.queries import sql
from balcao_ingest.status.sentences import sentence
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import no_such
from balcao_runtime.paging import Page, number_key


def describe_message(row: Any, caller: Caller) -> pb.Message:
    return from_row(pb.Message, row, error_message=sentence(row["error_code"], caller.accept_language))


async def visible_conversation(tx: Transaction, caller: Caller, conversation_id: str) -> Any:
    row = await sql.conversation_get(tx, organization_id=caller.organization_id, id=conversation_id)
    if row is None:
        raise no_such("conversation")
    return row


class ThreadHandlers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def ListMessages(self, request: pb.ListMessagesRequest, caller: Caller) -> pb.ListMessagesResponse:
        page = Page(request, arrival=number_key)
        async with self._db.snapshot(caller) as tx:
            await visible_conversation(tx, caller, request.conversation_id)
            rows, token = page.cut(
                await sql.message_page(
                    tx, organization_id=caller.organization_id, id=request.conversation_id, **page.arguments
                )
            )
        return pb.ListMessagesResponse(messages=[describe_message(row, caller) for row in rows], next_page_token=token)
