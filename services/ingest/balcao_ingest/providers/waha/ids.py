"""How WAHA names messages and files."""

import re

_FILE_PATH = re.compile(r"(/api/files(?:/[\w@=+-][\w@=+.-]{0,199}){1,4})(?:\?.*)?$", re.ASCII)
_MAX_URL_LENGTH = 2000


def raw_id(composite: str) -> str:
    """`true_<chat>_<raw id>`, and in a group a fourth part after it."""
    parts = composite.split("_")
    return parts[2] if len(parts) >= 3 and parts[0] in ("true", "false") and parts[2] else composite


def chat_of(composite: str) -> str:
    parts = composite.split("_")
    return parts[1] if len(parts) >= 3 else ""


def file_path(url: str | None) -> str:
    """The path of a file that WAHA serves, or nothing. The host is dropped, because the key goes with the request."""
    match = _FILE_PATH.search((url or "")[:_MAX_URL_LENGTH])
    return match[1] if match else ""
