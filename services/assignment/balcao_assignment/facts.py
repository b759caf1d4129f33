"""The events that assignment appends."""

from balcao.events.v1.events_pb2 import ConversationChanged, Event, HandsChanged
from balcao_runtime.events.log import event_of

_TYPE_BY_REASON = {"claim": "claimed", "transfer": "transferred", "release": "released", "routing": "routed"}


def status_changed(organization_id: str, conversation_id: str, what: str) -> Event:
    return event_of(organization_id, f"conversation.{what}", ConversationChanged(conversation_id=conversation_id))


def entered_queue(organization_id: str, conversation_id: str) -> Event:
    return status_changed(organization_id, conversation_id, "routing_requested")


def hands_changed(
    organization_id: str, conversation_id: str, reason: str, *, before: str | None, after: str | None
) -> list[Event]:
    fact = HandsChanged(conversation_id=conversation_id, from_user_id=before or "", to_user_id=after or "")
    events = [event_of(organization_id, f"conversation.{_TYPE_BY_REASON[reason]}", fact)]
    return events if after else [*events, entered_queue(organization_id, conversation_id)]
