"""Who answers a customer who writes to the AI: a turn, a handoff or the queue."""

import functools
from collections.abc import Iterable, Mapping, Sequence

from balcao.events.v1.events_pb2 import Event
from balcao_assignment.ai.settling import hand_off, send_to_queue
from balcao_assignment.queries import sql
from balcao_runtime.db.pool import Transaction
from balcao_runtime.db.queries import Key, arrays
from balcao_runtime.ids import new_id
from balcao_runtime.search import phrase


def mentions(text: str, keywords: Iterable[str]) -> bool:
    """As whole words, whatever their case, accents and punctuation."""
    words = f" {phrase(text)} "
    return any(_padded(keyword) in words for keyword in keywords)


@functools.lru_cache(maxsize=4096)
def _padded(keyword: str) -> str:
    return f" {phrase(keyword)} "


async def answer(tx: Transaction, unanswered: Mapping[Key, Sequence[str]]) -> list[Event]:
    """For locked conversations, each with the ids of its new messages. Those not with the AI are left alone."""
    if not unanswered:
        return []
    keywords = {row["organization_id"]: row["handoff_keywords"] for row in await sql.ai_policies(tx)}
    messages = [(key[0], message_id) for key, ids in unanswered.items() for message_id in ids]
    bodies = dict(await sql.message_bodies(tx, **arrays(messages)))
    events, ready = [], []
    for access in await sql.ai_access_get(tx, **arrays(unanswered)):
        key = access["organization_id"], access["conversation_id"]
        if access["status"] != "ai_handling":
            continue
        if access["bar"]:
            events += await send_to_queue(tx, *key)
        elif any(mentions(bodies[message_id], keywords[key[0]]) for message_id in unanswered[key]):
            events += await hand_off(tx, *key, "keyword")
        else:
            ready.append(key)
    if ready:
        organization_ids, conversation_ids = zip(*ready, strict=True)
        await sql.inbound_turns_add(
            tx, organization_ids=organization_ids, conversation_ids=conversation_ids, ids=[new_id() for _ in ready]
        )
    return events
