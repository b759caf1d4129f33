"""The half-open window of time that a report or a list asks for."""

from datetime import UTC, datetime
from typing import Any

from balcao_runtime.errors import invalid_field

_ENDS = ("from_time", "to_time")


def asked_window(request: Any) -> tuple[datetime | None, datetime | None]:
    start, end = (getattr(request, name).ToDatetime(UTC) if request.HasField(name) else None for name in _ENDS)
    if start and end and start > end:
        raise invalid_field("from", "must not be after to")
    return start, end
