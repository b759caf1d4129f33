"""Coalescing of concurrent requests into batches."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from opentelemetry import trace

from balcao_runtime import tracing
from balcao_runtime.errors import Unavailable

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(slots=True)
class _Waiter(Generic[Item, Result]):
    item: Item
    size: int
    answer: asyncio.Future[Result]
    span: trace.SpanContext


class Batcher(Generic[Item, Result]):
    """Sends whatever gathered while the previous batch was in flight.

    There is no timer, so a lone request waits for nothing, and batches grow with the load.
    `send` returns one result per item, in order.
    """

    def __init__(
        self,
        name: str,
        send: Callable[[list[Item]], Awaitable[Sequence[Result]]],
        *,
        max_items: int,
        max_waiting: int,
        max_bytes: int = 4 << 20,
        max_waiting_bytes: int = 64 << 20,
    ) -> None:
        self._name = name
        self._send = send
        self._max_items = max_items
        self._max_waiting = max_waiting
        self._max_bytes = max_bytes
        self._max_waiting_bytes = max_waiting_bytes
        self._waiting: deque[_Waiter[Item, Result]] = deque()
        self._waiting_bytes = 0
        self._pump: asyncio.Task[None] | None = None

    async def submit(self, item: Item, *, size: int = 0) -> Result:
        if len(self._waiting) >= self._max_waiting or self._waiting_bytes >= self._max_waiting_bytes:
            raise Unavailable("Too many requests are waiting. Try again shortly.", code="overloaded")
        answer: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiter(item, size, answer, trace.get_current_span().get_span_context()))
        self._waiting_bytes += size
        if self._pump is None or self._pump.done():
            # A fresh context: the batch belongs to none of its requests.
            self._pump = asyncio.create_task(self._drain(), context=contextvars.Context())
        return await answer

    async def _drain(self) -> None:
        while self._waiting:
            batch = self._take()
            try:
                with tracing.batch_span(self._name, [waiter.span for waiter in batch]):
                    results = await self._send([waiter.item for waiter in batch])
                # Paired up first: with a result missing, the others may belong to their neighbours.
                for waiter, result in list(zip(batch, results, strict=True)):
                    if not waiter.answer.done():
                        waiter.answer.set_result(result)
            except Exception as error:
                for waiter in batch:
                    if not waiter.answer.done():
                        waiter.answer.set_exception(error)

    def _take(self) -> list[_Waiter[Item, Result]]:
        batch = [self._waiting.popleft()]
        size = batch[0].size
        while self._waiting and len(batch) < self._max_items and size + self._waiting[0].size <= self._max_bytes:
            batch.append(self._waiting.popleft())
            size += batch[-1].size
        self._waiting_bytes -= size
        return batch
