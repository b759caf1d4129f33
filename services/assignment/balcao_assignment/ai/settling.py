"""Carries out a turn's fate. Callers act as the system and hold the locks of `turns_lock`."""

import logging
from collections.abc import Sequence
from typing import Any

from balcao.events.v1.events_pb2 import Event
from balcao_assignment import facts
from balcao_assignment.ai.fates import Facts, Fate, Policy, review
from balcao_assignment.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.db.isolation import apply_isolated
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.events.log import append

log = logging.getLogger(__name__)

_ORGANIZATIONS_AT_ONCE = 20
_TURNS_AT_ONCE = 100
_RETRY_SECONDS = 30


def facts_of(row: Any) -> Facts:
    return Facts(*(row[name] for name in Facts._fields))


async def read_policies(tx: Transaction) -> dict[str, Policy]:
    return {row["organization_id"]: Policy.of(row) for row in await sql.ai_policies(tx)}


async def settle(tx: Transaction, row: Any, fate: Fate) -> Any:
    """`row` is from `turn_facts`. Returns the turn as it is left."""
    organization_id, conversation_id = row["organization_id"], row["conversation_id"]
    where = {"organization_id": organization_id, "conversation_id": conversation_id}
    if row["state"] == "running" != fate.state:
        if (row["kind"], fate.state) == ("inbound_turn", "pending"):
            # The retry covers what the customer wrote meanwhile, and keeps the count of attempts.
            await sql.pending_inbound_cancel(tx, **where)
        await sql.waiting_turns_restart(tx, **where)
    turn = await sql.turn_settle(tx, organization_id=organization_id, id=row["id"], **vars(fate))
    events = [facts.turn_changed(turn, fate.state)] if fate.state in ("failed", "discarded") else []
    if fate.then and row["status"] == "ai_handling":
        if fate.then == "queue":
            events += await send_to_queue(tx, organization_id, conversation_id)
        else:
            events += await hand_off(tx, organization_id, conversation_id, fate.then)
    await append(tx, events)
    return turn


async def hand_off(
    tx: Transaction, organization_id: str, conversation_id: str, reason: str, *, asked_by_ai: bool = False
) -> list[Event]:
    """Assignment cannot call routing, so a trigger's handoff goes to the queue, where routing serves it in any mode."""
    result = await sql.ai_hand_off(
        tx, organization_id=organization_id, id=conversation_id, reason=reason, asked_by_ai=asked_by_ai
    )
    changed = result["outcome"] == "changed"
    return facts.hands_changed(organization_id, conversation_id, "handoff", before=None, after=None) if changed else []


async def send_to_queue(tx: Transaction, organization_id: str, conversation_id: str) -> list[Event]:
    changed = (await sql.ai_release(tx, organization_id=organization_id, id=conversation_id))["outcome"] == "changed"
    return facts.hands_changed(organization_id, conversation_id, "release", before=None, after=None) if changed else []


class Reviewer:
    """Looks at each open turn when its time comes: a lease's end, a follow-up's start, the agent's absence."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def step(self) -> bool:
        async with self._db.lookup() as connection:
            organization_ids = await sql.turns_due(connection)
        for start in range(0, len(organization_ids), _ORGANIZATIONS_AT_ONCE):
            await self._review(organization_ids[start : start + _ORGANIZATIONS_AT_ONCE])
        return bool(organization_ids)

    async def _review(self, organization_ids: list[str]) -> None:
        async with self._db.transaction(Caller.system(organization_ids)) as tx:
            share = _TURNS_AT_ONCE // len(organization_ids)
            due = await sql.turns_to_review(tx, organization_ids=organization_ids, share=share)
            await sql.turns_lock(
                tx,
                organization_ids=[turn["organization_id"] for turn in due],
                conversation_ids=[turn["conversation_id"] for turn in due],
                also_id=None,
            )
            failed = await apply_isolated(tx, due, lambda some: _settle_all(tx, some))
            for (organization_id, turn_id, _), error in failed:
                # Left due, it would come first in every batch.
                log.error("turn_not_reviewed", exc_info=error, extra={"turn_id": turn_id})
                await sql.turn_review_later(tx, organization_id=organization_id, id=turn_id, seconds=_RETRY_SECONDS)


async def _settle_all(tx: Transaction, turns: Sequence[Any]) -> None:
    policies = await read_policies(tx)
    for organization_id, turn_id, _ in turns:
        # Read one at a time, because a turn's fate can change its conversation's other turns.
        row = await sql.turn_facts(tx, organization_id=organization_id, id=turn_id)
        if row["is_open"]:
            await settle(tx, row, review(facts_of(row), policies[organization_id]))


async def prune_turns(retention_seconds: float, tx: Transaction, limit: int) -> int:
    pruned: int = await sql.turns_prune(tx, seconds=retention_seconds, limit=limit)
    return pruned
