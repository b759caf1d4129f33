"""One business number, whatever its provider: what it sends, reports and gets wrong."""

import asyncio
import random
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

from balcao_simulator.courier import Courier
from balcao_simulator.model import Delivery, Fault, ReceiptPlan, SentMessage, check_ack
from balcao_simulator.wire import Message, Origin, Outcome, Peer, Receipt, Send, Wire

# How many messages and receipts a number remembers, so that a long demo does not grow without end.
HISTORY = 10_000

_STRANGER = Peer(phone="5511995550199")


class Number:
    """Made by `Simulator.add_number`. Its settings can be changed at any time."""

    def __init__(
        self, *, key: str, api_key: str, webhook_secret: str, wire: Wire, courier: Courier, rng: random.Random
    ) -> None:
        self.key = key
        self.api_key = api_key
        self.webhook_secret = webhook_secret
        self.webhook_url: str | None = None
        self.receipts = ReceiptPlan()
        self.echoes = False
        self.latency = 0.0
        self.redelivery = wire.redelivery
        self.sent: list[SentMessage] = []
        self.calls = 0
        self.wire = wire
        self._courier = courier
        self._rng = rng
        self._sent_total = 0
        self._faults: deque[Fault] = deque()
        self._outgoing: deque[Message] = deque(maxlen=HISTORY)
        self._posted_receipts: deque[Receipt] = deque(maxlen=HISTORY)
        self._identities: dict[Peer, Peer] = {}
        self._watchers: list[Callable[[Message], None]] = []
        self._reports: set[asyncio.Task[None]] = set()
        self._called = asyncio.Event()
        self._released = asyncio.Event()

    # Webhooks on demand

    async def customer_writes(
        self,
        phone: str | None,
        text: str,
        *,
        name: str | None = None,
        sent_at: datetime | None = None,
        message_id: str | None = None,
        lid: str | None = None,
        retry: bool = False,
    ) -> Delivery:
        """Post an incoming text. Once a phone has come with a `lid`, every later event names its chat by that LID."""
        message = self._message(Origin.CUSTOMER, self._meet(phone, lid), text, message_id, sent_at)
        return await self._post_message(replace(message, customer_name=name), retry)

    async def business_types(
        self,
        phone: str | None,
        text: str,
        *,
        sent_at: datetime | None = None,
        message_id: str | None = None,
        lid: str | None = None,
        retry: bool = False,
    ) -> Delivery:
        """Post a text typed on the business's phone. It does not join `sent`, which is the API's record."""
        message = self._message(Origin.PHONE, self._meet(phone, lid), text, message_id, sent_at)
        self._record(message)
        return await self._post_message(message, retry)

    async def send_receipt(self, message: SentMessage | str, ack: int, *, retry: bool = False) -> Delivery:
        """Post a receipt for a message or a raw id, which need not be one this number has sent."""
        check_ack(ack)
        raw_id = message if isinstance(message, str) else message.id
        known = next((each for each in reversed(self._outgoing) if each.id == raw_id), None)
        return await self._acknowledge(known or self._message(Origin.API, _STRANGER, "", raw_id), ack, retry)

    async def replay_receipts(self) -> list[Delivery]:
        """Post every remembered receipt again, shuffled and as new events, as happens after a reconnection."""
        receipts = self._rng.sample(list(self._posted_receipts), len(self._posted_receipts))
        return [await self._post_receipt(receipt, retry=True) for receipt in receipts]

    async def post(self, body: bytes, *, secret: str | None = None, retry: bool = False) -> Delivery:
        """Sign and post any bytes. `secret` replaces the number's own; an empty one leaves the post unsigned."""
        if self.webhook_url is None:
            raise RuntimeError(f"number {self.key!r} has no webhook_url")
        headers = self.wire.headers(body, self.webhook_secret if secret is None else secret)
        return await self._courier.deliver(self.webhook_url, body, headers, self.redelivery if retry else None)

    # Faults

    def fail_next(self, *faults: Fault) -> None:
        """Queue one fault for each coming send call. A call with a wrong key or a bad body uses none."""
        self._faults.extend(faults)

    def release(self) -> None:
        """Answer the calls that are hanging now, as successes."""
        self._released.set()
        self._released = asyncio.Event()

    # Waiting

    async def wait_for_sent(self, count: int, timeout: float = 15) -> list[SentMessage]:  # noqa: ASYNC109
        """Wait until `count` messages have left since the number was added."""
        await self._wait_for(lambda: self._sent_total, count, "sent messages", timeout)
        return list(self.sent)

    async def wait_for_calls(self, count: int, timeout: float = 15) -> None:  # noqa: ASYNC109
        await self._wait_for(lambda: self.calls, count, "send calls", timeout)

    async def settled(self) -> None:
        """Wait until every automatic echo and receipt has been taken or given up on."""
        while self._reports:
            await asyncio.wait(self._reports)

    @contextmanager
    def watch(self, watcher: Callable[[Message], None]) -> Iterator[None]:
        """Call `watcher` with each message a customer gets, from the API or from the phone."""
        self._watchers.append(watcher)
        try:
            yield
        finally:
            self._watchers.remove(watcher)

    # For the provider modules and the server

    async def refuse_send(self) -> None:
        """Count a call that is being turned down, and return when its answer is due."""
        self._count_call()
        await self._courier.pause(self.latency)

    async def take_send(self, send: Send) -> Outcome:
        """Carry out a send call, and return when its answer is due."""
        fault = self._faults.popleft() if self._faults else None
        if fault is not None and not fault.sends:
            await self.refuse_send()
            return Outcome(None, fault)

        message = self._message(Origin.API, self._identities.get(send.peer, send.peer), send.text, send.chosen_id)
        self.sent.append(SentMessage(message.id, send.chat, send.text))
        del self.sent[:-HISTORY]
        self._sent_total += 1
        self._record(message)
        self._count_call()

        # Both are taken before the first wait, so whoever sees the send can already call release() or settled().
        released = self._released
        plan, answer_due = self.receipts, asyncio.Event()
        report = asyncio.create_task(self._report(message, self.echoes, plan.draw(self._rng), plan.delay, answer_due))
        self._reports.add(report)
        report.add_done_callback(self._reports.discard)

        try:
            await self._courier.pause(self.latency)
        finally:
            answer_due.set()
        if plan.before_response:
            await asyncio.wait([report])
        if fault is Fault.HANG_AFTER_SENDING and not self._courier.closed:
            await released.wait()
        return Outcome(message, fault)

    async def halt(self) -> None:
        """Release the hung calls and drop the webhooks still to be posted."""
        self.release()
        for report in self._reports:
            report.cancel()
        await self.settled()

    def _count_call(self) -> None:
        self.calls += 1
        self._called.set()
        self._called = asyncio.Event()

    async def _wait_for(self, current: Callable[[], int], count: int, what: str, seconds: float) -> None:
        try:
            async with asyncio.timeout(seconds):
                while current() < count:
                    await self._called.wait()
        except TimeoutError:
            raise TimeoutError(f"number {self.key!r} had {current()} of {count} {what} after {seconds} s") from None

    def _meet(self, phone: str | None, lid: str | None) -> Peer:
        peer = Peer(phone and phone.removeprefix("+"), lid and lid.removesuffix("@lid"))
        if not (peer.phone or peer.lid):
            raise ValueError("a customer needs a phone or a lid")
        if peer.phone and peer.lid:
            self._identities[Peer(phone=peer.phone)] = self._identities[Peer(lid=peer.lid)] = peer
        return self._identities.get(peer, peer)

    def _message(
        self, origin: Origin, peer: Peer, text: str, raw_id: str | None, at: datetime | None = None
    ) -> Message:
        return Message(raw_id or self.wire.new_id(origin), origin, peer, text, at or datetime.now(UTC))

    def _record(self, message: Message) -> None:
        self._outgoing.append(message)
        for watcher in self._watchers:
            watcher(message)

    async def _report(self, message: Message, echo: bool, acks: list[int], delay: float, start: asyncio.Event) -> None:
        await start.wait()
        if self.webhook_url is None:
            return
        if echo:
            await self._post_message(message, retry=True)
        for position, ack in enumerate(acks):
            if position:
                await self._courier.pause(delay)
            await self._acknowledge(message, ack, retry=True)

    async def _acknowledge(self, message: Message, ack: int, retry: bool) -> Delivery:
        receipt = Receipt(message, ack, datetime.now(UTC))
        self._posted_receipts.append(receipt)
        return await self._post_receipt(receipt, retry)

    async def _post_receipt(self, receipt: Receipt, retry: bool) -> Delivery:
        return replace(await self.post(self.wire.receipt_event(receipt), retry=retry), message_id=receipt.message.id)

    async def _post_message(self, message: Message, retry: bool) -> Delivery:
        return replace(await self.post(self.wire.message_event(message), retry=retry), message_id=message.id)
