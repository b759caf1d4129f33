"""What ingest needs from a provider."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from balcao_ingest.providers.facts import Item
from balcao_ingest.providers.http import Http


@dataclass(frozen=True, slots=True)
class Account:
    key: str
    base_url: str
    api_key: str = field(repr=False)
    webhook_secret: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Outgoing:
    address: str
    body: str
    reference: str | None


@dataclass(frozen=True, slots=True)
class Accepted:
    external_id: str


@dataclass(frozen=True, slots=True)
class TryLater:
    """The provider certainly did not take the message, and may later."""


@dataclass(frozen=True, slots=True)
class Refused:
    """The message failed for good, or with `outcome_unknown`, may or may not have left."""

    error_code: str


Outcome = Accepted | TryLater | Refused
UNKNOWN = Refused("outcome_unknown")


class Provider(Protocol):
    # Set for a hosted provider: the default `base_url`, whose host is allowed by default.
    official_url: str | None

    def verify(self, account: Account, headers: Mapping[str, str], body: bytes) -> bool:
        """Check a webhook's proof on its raw bytes."""

    def parse(self, payload: Any) -> Iterable[Item]:
        """Yield a webhook's items, leaving out those that a desk ignores. May raise `Malformed`."""

    def new_reference(self) -> str | None:
        """Make a value for one send that the provider's receipts will say back, if it has such a thing."""

    async def send(self, http: Http, account: Account, message: Outgoing) -> Outcome:
        """Hand over one message. Failures of the connection are left to the caller."""
