"""Who gets which conversation. No I/O, and the time is an argument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta


@dataclass(frozen=True)
class Policy:
    mode: str
    backoff: timedelta
    # Zero turns the heartbeat test off.
    heartbeat_timeout: timedelta


@dataclass(frozen=True)
class Attendant:
    user_id: str
    name: str
    is_available: bool
    last_heartbeat_at: datetime | None
    capacity: int
    live_conversations: int
    # Grows with every assignment in the organization; 0 for someone never assigned.
    last_assignment: int


@dataclass(frozen=True)
class Waiting:
    conversation_id: str
    # When each person last released it.
    releases: Mapping[str, datetime] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    # Conversation and attendant, in queue order.
    picks: list[tuple[str, str]]
    # When a conversation that was passed over can go to whoever released it.
    retry_at: datetime | None


def is_offline(attendant: Attendant, policy: Policy, now: datetime) -> bool:
    if not policy.heartbeat_timeout:
        return False
    return attendant.last_heartbeat_at is None or attendant.last_heartbeat_at <= now - policy.heartbeat_timeout


def why_ineligible(attendant: Attendant, policy: Policy, now: datetime) -> str | None:
    if not attendant.is_available:
        return "unavailable"
    if is_offline(attendant, policy, now):
        return "offline"
    if attendant.live_conversations >= attendant.capacity:
        return "at_capacity"
    return None


def skipped_until(waiting: Waiting, policy: Policy, now: datetime) -> dict[str, datetime]:
    """Who may not get this conversation yet, and from when they may."""
    return {user_id: at + policy.backoff for user_id, at in waiting.releases.items() if at + policy.backoff > now}


def free_slots(attendants: Sequence[Attendant], policy: Policy, now: datetime) -> int:
    return sum(a.capacity - a.live_conversations for a in attendants if not why_ineligible(a, policy, now))


def decide(queue: Sequence[Waiting], attendants: Sequence[Attendant], policy: Policy, now: datetime) -> Decision:
    """Serve the queue in order until nobody is eligible."""
    free = {a.user_id: a for a in attendants if not why_ineligible(a, policy, now)}
    turn = max((a.last_assignment for a in attendants), default=0)
    picks: list[tuple[str, str]] = []
    retries = []
    for waiting in queue:
        if not free:
            break
        skipped = skipped_until(waiting, policy, now)
        candidates = [a for a in free.values() if a.user_id not in skipped]
        if not candidates:
            retries += [skipped[user_id] for user_id in free]
            continue
        chosen = min(candidates, key=lambda a: _rank(a, policy))
        picks.append((waiting.conversation_id, chosen.user_id))
        turn += 1
        free[chosen.user_id] = replace(chosen, live_conversations=chosen.live_conversations + 1, last_assignment=turn)
        if why_ineligible(free[chosen.user_id], policy, now):
            del free[chosen.user_id]
    return Decision(picks, min(retries, default=None))


def _rank(attendant: Attendant, policy: Policy) -> tuple[float, int, str]:
    share = attendant.live_conversations / attendant.capacity if policy.mode == "load" else 0
    return share, attendant.last_assignment, attendant.user_id
