"""The boundary between a number, which decides what happens, and a provider, which spells it."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto
from typing import Protocol

from balcao_simulator.model import Fault, Redelivery

BUSINESS_PHONE = "5511995550100"
BUSINESS_LID = "100000000000100"
BUSINESS_NAME = "Loja Girassol"


class Origin(Enum):
    CUSTOMER = auto()
    PHONE = auto()
    API = auto()


@dataclass(frozen=True)
class Peer:
    """The customer's identities as bare digits. At least one is known."""

    phone: str | None = None
    lid: str | None = None


@dataclass(frozen=True)
class Message:
    id: str
    origin: Origin
    peer: Peer
    text: str
    at: datetime
    customer_name: str | None = None

    @property
    def from_business(self) -> bool:
        return self.origin is not Origin.CUSTOMER


@dataclass(frozen=True)
class Receipt:
    message: Message
    ack: int
    at: datetime


@dataclass(frozen=True)
class Send:
    """A send call that passed the provider's checks."""

    chat: str
    peer: Peer
    text: str
    chosen_id: str | None = None


@dataclass(frozen=True)
class Outcome:
    """What came of a send call. There is no message when the fault kept it from leaving."""

    message: Message | None
    fault: Fault | None


class Wire(Protocol):
    """One number's ids and webhooks, in its provider's format."""

    redelivery: Redelivery

    def new_id(self, origin: Origin) -> str: ...

    def message_event(self, message: Message) -> bytes: ...

    def receipt_event(self, receipt: Receipt) -> bytes: ...

    def headers(self, body: bytes, secret: str) -> dict[str, str]: ...
