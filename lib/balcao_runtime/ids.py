"""Identifiers."""

import re
import secrets
import time
from datetime import datetime

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_last_tick = 0


def new_id() -> str:
    """Return a version 7 UUID that sorts after every earlier one from this process.

    Ids break ties in the queue, where providers' times only go down to the second.
    """
    global _last_tick
    _last_tick = max(_last_tick + 1, time.time_ns() * 4096 // 1_000_000)
    tick = f"{_last_tick:015x}"
    rest = f"{secrets.randbits(62) | 1 << 63:016x}"
    return f"{tick[:8]}-{tick[8:12]}-7{tick[12:]}-{rest[:4]}-{rest[4:]}"


def is_id(text: str) -> bool:
    return _UUID.fullmatch(text) is not None


def first_id_at(moment: datetime) -> str:
    """Return an id that sorts after those made before `moment`, and before those made since."""
    milliseconds = f"{max(0, int(moment.timestamp() * 1000)):012x}"
    return f"{milliseconds[:8]}-{milliseconds[8:]}-0000-0000-000000000000"
