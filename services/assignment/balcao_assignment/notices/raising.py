"""Opens notices as the facts that call for them arrive."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from balcao.events.v1.events_pb2 import Event
from balcao_assignment import facts
from balcao_assignment.notices.catalogue import CATALOGUE
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import columns
from balcao_runtime.events.log import append, fact_of, type_of
from balcao_runtime.ids import new_id


@dataclass
class NewNotice:
    organization_id: str
    kind: str
    subject_id: str
    recipient_user_id: str | None = None
    id: str = field(default_factory=new_id)

    @property
    def audience(self) -> str:
        return CATALOGUE[self.kind].audience


async def raise_notices(tx: Transaction, events: Sequence[Event]) -> None:
    await open_notices(tx, [notice for event in events if (notice := _notice_for(event))])


async def open_notices(tx: Transaction, notices: Sequence[NewNotice]) -> None:
    if notices:
        names = ("organization_id", "id", "kind", "audience", "subject_id", "recipient_user_id")
        rows = await sql.notices_insert(tx, **columns(notices, *names))
        await append(
            tx, [facts.notice_changed(row["organization_id"], row["id"], row["kind"], "opened") for row in rows]
        )


def _notice_for(event: Event) -> NewNotice | None:
    fact = fact_of(event)
    match type_of(event):
        case "channel.disconnected":
            return NewNotice(event.organization_id, "channel_disconnected", fact.channel_id)
        # Other failures show on the message, which may even have arrived.
        case "message.failed" if fact.error_code == "send_timeout":
            return NewNotice(event.organization_id, "send_timeout", fact.conversation_id)
        case "conversation.transferred":
            return NewNotice(event.organization_id, "conversation_transferred", fact.conversation_id, fact.to_user_id)
        case _:
            return None
