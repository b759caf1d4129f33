"""Reading payloads whose shape nobody promised."""

import hmac
import re
import time
from datetime import UTC, datetime
from typing import Any

MAX_ID_LENGTH = 256
MAX_NAME_LENGTH = 200

_PERSON = re.compile(r"([0-9]{5,20})(?::[0-9]+)?@(c\.us|s\.whatsapp\.net|lid)")
_NOT_A_CUSTOMER = ("@g.us", "@broadcast", "@newsletter")
# WhatsApp began in 2009.
_EARLIEST = 1_230_768_000
_CLOCK_SKEW_SECONDS = 86400


class Malformed(Exception):
    """The message names the field and never its value."""


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys, or None if the path leads nowhere."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def text_at(value: Any, *path: str) -> str | None:
    """The non-empty string at a path, or None."""
    found = dig(value, *path)
    return found if isinstance(found, str) and found else None


def id_at(value: Any, *path: str) -> str:
    found = text_at(value, *path)
    if found is None:
        raise Malformed(f"{'.'.join(path)} is missing or is not text")
    if len(found) > MAX_ID_LENGTH:
        raise Malformed(f"{'.'.join(path)} is longer than {MAX_ID_LENGTH} characters")
    return found


def moment(value: Any) -> datetime | None:
    """Read Unix seconds or ISO 8601. A time that cannot be true gives None, or it would pin a conversation."""
    try:
        try:
            seconds = float(value)
        except ValueError:
            parsed = datetime.fromisoformat(value)
            seconds = parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    except (TypeError, ValueError, OverflowError):
        return None
    return datetime.fromtimestamp(seconds, UTC) if _EARLIEST < seconds < time.time() + _CLOCK_SKEW_SECONDS else None


def is_customer_chat(jid: str) -> bool:
    """False for groups, stories, broadcast lists and newsletters."""
    return not jid.endswith(_NOT_A_CUSTOMER)


def identities_of(*jids: str | None) -> tuple[str | None, str | None]:
    """The phone and the LID among WhatsApp ids of one person. A LID's digits are not a phone."""
    phone = lid = None
    for jid in jids:
        if match := _PERSON.fullmatch(jid or ""):
            if match[2] == "lid":
                lid = lid or match[1]
            else:
                phone = phone or match[1]
    return phone, lid


def signed_with(secret: str, body: bytes, algorithm: str, signature: str | None) -> bool:
    expected = hmac.digest(secret.encode(), body, algorithm).hex()
    return hmac.compare_digest(expected.encode(), (signature or "").lower().encode())
