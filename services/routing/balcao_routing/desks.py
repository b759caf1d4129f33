"""Reads what a decision needs."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from balcao_routing.decision import Attendant, Policy
from balcao_routing.queries import sql
from balcao_runtime.db.pool import Transaction


@dataclass(frozen=True)
class Desk:
    """One organization, as routing sees it."""

    policy: Policy
    # The database's clock, which also stamps the heartbeats.
    now: datetime
    default_capacity: int
    attendants: list[Attendant] = field(default_factory=list)


async def read_policies(tx: Transaction) -> dict[str, Desk]:
    """The transaction's organizations by id, still without their attendants."""
    return {
        row["organization_id"]: Desk(
            Policy(
                mode=row["routing_mode"],
                backoff=timedelta(seconds=row["routing_backoff_seconds"]),
                heartbeat_timeout=timedelta(seconds=row["routing_heartbeat_timeout_seconds"]),
            ),
            row["now"],
            row["routing_default_capacity"],
        )
        for row in await sql.policies(tx)
    }


async def add_attendants(tx: Transaction, desks: dict[str, Desk], *, only: str | None = None) -> None:
    for row in await sql.attendants(tx, user_id=only):
        if desk := desks.get(row["organization_id"]):
            desk.attendants.append(
                Attendant(
                    user_id=row["user_id"],
                    name=row["name"],
                    is_available=row["is_available"],
                    last_heartbeat_at=row["last_heartbeat_at"],
                    capacity=row["capacity"] or desk.default_capacity,
                    live_conversations=row["live_conversations"],
                    last_assignment=row["last_assignment"] or 0,
                )
            )
