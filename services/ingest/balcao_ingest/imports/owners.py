"""Who the owner column means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from balcao_ingest.imports.cells import match_key
from balcao_ingest.imports.problems import Rejected, quoted
from balcao_runtime.callers import Caller

_NAME_AND_ADDRESS = re.compile(r"[^<>]*<([^<>]+)>")


class Attendant(NamedTuple):
    user_id: str
    name: str
    # None where the caller may not read it.
    email: str | None


class Owners:
    def __init__(self, attendants: Iterable[Attendant], caller: Caller) -> None:
        self._is_manager = caller.is_at_least("manager")
        self._by_email: dict[str, str] = {}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for user_id, name, email in attendants:
            # That leaves an agent only themselves, who are the one owner that they can give.
            if email:
                self._by_email[email.lower()] = user_id
                self._by_name[match_key(name)].append(user_id)

    def find(self, text: str) -> str:
        """The user id behind an e-mail address or a whole name."""
        both = _NAME_AND_ADDRESS.fullmatch(text)
        if user_id := self._by_email.get((both[1] if both else text).lower()):
            return user_id
        match self._by_name.get(match_key(text), []):
            case [user_id]:
                return user_id
            case [_, *_]:
                raise Rejected("ambiguous_owner", f"Several attendants are called {quoted(text)}. Give the e-mail.")
        if self._is_manager:
            raise Rejected("unknown_owner", f"No attendant has the e-mail or the whole name {quoted(text)}.")
        raise Rejected("owner_not_allowed", f"An agent can make only themselves the owner, not {quoted(text)}.")
