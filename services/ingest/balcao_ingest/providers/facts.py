"""What a webhook can say, in no provider's words."""

from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Literal


class Ack(IntEnum):
    ERROR = -1
    PENDING = 0
    SENT = 1
    DELIVERED = 2
    READ = 3
    PLAYED = 4


@dataclass(frozen=True, slots=True)
class Customer:
    # What the provider takes as the target of a reply.
    address: str
    # Digits with the country code.
    phone: str | None = None
    lid: str | None = None
    name: str | None = None


@dataclass(frozen=True, slots=True)
class Incoming:
    external_id: str
    customer: Customer
    kind: Literal["text", "unsupported"]
    body: str
    # None where the provider gave no usable time.
    sent_at: datetime | None


@dataclass(frozen=True, slots=True)
class Receipt:
    external_id: str
    ack: Ack
    occurred_at: datetime | None = None
    # What we gave the provider with the send, if it says it back.
    reference: str | None = None
    error_code: str | None = None


@dataclass(frozen=True, slots=True)
class Unreadable:
    """An item that cannot be understood. The reason names fields and never their values."""

    reason: str


Fact = Incoming | Receipt


@dataclass(frozen=True, slots=True)
class Item:
    # The provider's key for the number that the item is about.
    channel_key: str | None
    fact: Fact | Unreadable
