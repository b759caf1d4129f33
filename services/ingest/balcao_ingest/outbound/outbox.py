"""The outbox's transactions. None of them is open during a call to a provider."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from balcao_ingest.channels import Channel, find_channels
from balcao_ingest.config import IngestSettings
from balcao_ingest.locks import lock_organizations
from balcao_ingest.providers.interface import Accepted, Outcome, Outgoing, Refused, TryLater
from balcao_ingest.queries import sql
from balcao_ingest.status.ladder import settle
from balcao_ingest.status.store import advance, apply_early_receipts
from balcao_ingest.vault import Vault
from balcao_runtime.callers import Caller
from balcao_runtime.db.isolation import apply_isolated
from balcao_runtime.db.pool import Database, Transaction

_MAX_RETRY_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Taken:
    """A message that this process may hand to its provider, once."""

    channel: Channel
    message_id: str
    attempts: int
    outgoing: Outgoing


Finished = tuple[Taken, Outcome]


class _Named(NamedTuple):
    organization_id: str
    channel_id: str
    external_id: str


class Outbox:
    def __init__(self, db: Database, vault: Vault, settings: IngestSettings) -> None:
        self._db = db
        self._vault = vault
        self._settings = settings
        self._timeouts = {
            "send_timeout": settings.send_timeout_seconds,
            # By then a live sender has had its answer and the time to record it.
            "call_timeout": settings.provider_timeout_seconds + settings.statement_timeout_seconds,
        }

    async def take(self, in_flight: Mapping[str, int]) -> list[Taken]:
        """Mark the next messages as handed over, as many as each channel has room for beside `in_flight`."""
        async with self._db.lookup() as connection:
            pending = await sql.outbox_channels(connection, **self._timeouts)
            room = {
                row["channel_id"]: self._settings.sends_per_channel - in_flight.get(row["channel_id"], 0)
                for row in pending
                if row["has_due"]
            }
            ready = [key for key, free in room.items() if free > 0]
            found = await find_channels(connection, self._vault, ready) if ready else {}
        if overdue := {row["organization_id"] for row in pending if row["has_overdue"]}:
            await self._expire(Caller.system(overdue))
        channels = {key: channel for key, channel in found.items() if channel}
        if not channels:
            return []

        async with self._db.transaction(Caller.system(c.organization_id for c in channels.values())) as tx:
            await lock_organizations(tx, [c.organization_id for c in channels.values()])
            rows = await sql.outbox_take(
                tx,
                organization_ids=[channel.organization_id for channel in channels.values()],
                channel_ids=list(channels),
                limits=[room[key] for key in channels],
                send_timeout=self._settings.send_timeout_seconds,
            )
            taken = []
            for row in rows:
                channel = channels[row["channel_id"]]
                reference = row["reference"] or channel.provider.new_reference()
                outgoing = Outgoing(row["address"], row["body"], reference)
                taken.append(Taken(channel, row["id"], row["attempts"], outgoing))
            if taken:
                await sql.references_set(
                    tx,
                    organization_id=[item.channel.organization_id for item in taken],
                    message_id=[item.message_id for item in taken],
                    reference=[item.outgoing.reference for item in taken],
                )
        return taken

    async def record(self, finished: Sequence[Finished]) -> list[Exception | None]:
        """Record what the providers answered. Return, for each, the error that kept it from being recorded."""
        system = Caller.system(taken.channel.organization_id for taken, _ in finished)
        async with self._db.transaction(system) as tx:
            await lock_organizations(tx, system.organization_ids)
            failed = await apply_isolated(tx, finished, lambda some: self._record(tx, some))
        errors = {taken.message_id: error for (taken, _), error in failed}
        return [errors.get(taken.message_id) for taken, _ in finished]

    async def _record(self, tx: Transaction, finished: Sequence[Finished]) -> None:
        changes, named, postponed = [], [], []
        for taken, outcome in finished:
            organization_id = taken.channel.organization_id
            match outcome:
                case Accepted(external_id):
                    changes.append(settle(organization_id, taken.message_id, external_id=external_id))
                    named.append(_Named(organization_id, taken.channel.id, external_id))
                case Refused(error_code):
                    changes.append(settle(organization_id, taken.message_id, error_code=error_code))
                case TryLater():
                    delay = self._settings.send_retry_seconds * 2 ** min(taken.attempts - 1, 16)
                    postponed.append((organization_id, taken.message_id, min(delay, _MAX_RETRY_SECONDS)))
        await advance(tx, changes)
        await apply_early_receipts(tx, named)
        if postponed:
            organization_ids, message_ids, delays = zip(*postponed, strict=True)
            await sql.outbox_postpone(tx, organization_ids=organization_ids, message_ids=message_ids, delays=delays)

    async def _expire(self, system: Caller) -> None:
        """Fail what was never accepted in time, and what a sender took and never reported on."""
        async with self._db.transaction(system) as tx:
            await lock_organizations(tx, system.organization_ids)
            expired = await sql.outbox_expire(tx, **self._timeouts)
            await advance(
                tx,
                [
                    settle(organization_id, message_id, error_code="outcome_unknown" if handed_over else "send_timeout")
                    for organization_id, message_id, handed_over in expired
                ],
            )
