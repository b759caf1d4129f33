"""Inspecting and replaying stored webhooks."""

from typing import Any

from balcao.events.v1.events_pb2 import Event, WebhookReplayed
from balcao.ingest.v1 import webhooks_pb2 as pb
from balcao_ingest.inbound.intake import Intake
from balcao_ingest.locks import lock_organizations
from balcao_ingest.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database, Transaction, act_as
from balcao_runtime.errors import no_such
from balcao_runtime.events.log import append
from balcao_runtime.paging import Page, id_key


class StoredWebhookHandlers:
    def __init__(self, db: Database, intake: Intake) -> None:
        self._db = db
        self._intake = intake

    async def ListWebhooks(self, request: pb.ListWebhooksRequest, caller: Caller) -> pb.ListWebhooksResponse:
        page = Page(request, id=id_key)
        filters = {"channel_id": request.channel_id or None, "has_problems": request.has_problems}
        async with self._db.transaction(caller) as tx:
            rows, token = page.cut(
                await sql.webhook_page(tx, organization_id=caller.organization_id, **filters, **page.arguments)
            )
        return pb.ListWebhooksResponse(webhooks=[from_row(pb.Webhook, row) for row in rows], next_page_token=token)

    async def GetWebhook(self, request: pb.GetWebhookRequest, caller: Caller) -> pb.GetWebhookResponse:
        async with self._db.transaction(caller) as tx:
            return pb.GetWebhookResponse(webhook=_describe(await _row(tx, caller, request.id)))

    async def ReplayWebhook(self, request: pb.ReplayWebhookRequest, caller: Caller) -> pb.ReplayWebhookResponse:
        async with self._db.transaction(caller) as tx:
            await lock_organizations(tx, caller.organization_ids)
            row = await _row(tx, caller, request.id)
            replayed = WebhookReplayed(webhook_id=request.id)
            await append(tx, [Event(organization_id=caller.organization_id, webhook_replayed=replayed)])
            # The admin could read it. What it says is the provider's word, so the system applies it.
            await act_as(tx, Caller.system(caller.organization_ids))
            await self._intake.read_again(tx, row, by_admin=True)
            return pb.ReplayWebhookResponse(webhook=_describe(await _row(tx, caller, request.id)))


async def _row(tx: Transaction, caller: Caller, webhook_id: str) -> Any:
    row = await sql.webhook_get(tx, organization_id=caller.organization_id, id=webhook_id)
    if row is None:
        raise no_such("webhook")
    return row


def _describe(row: Any) -> pb.Webhook:
    return from_row(pb.Webhook, row, body=row["body"].decode("utf-8", "replace"))
