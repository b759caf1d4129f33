"""Calls to other services."""

import contextlib
import json
from collections.abc import AsyncIterator, Mapping
from typing import Any, TypeVar, cast

import grpc
from google.protobuf import message_factory
from google.protobuf.message import Message
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.trace import SpanKind

from balcao_runtime import tracing
from balcao_runtime.callers import Caller, CallerTokens, request_id
from balcao_runtime.contracts import all_methods
from balcao_runtime.rpc import MAX_MESSAGE_BYTES
from balcao_runtime.rpc.status import from_rpc_error

Response = TypeVar("Response", bound=Message)

_HEALTH_SECONDS = 2
_CHANNEL_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # A name that resolves to several replicas spreads the calls over all of them.
    ("grpc.service_config", json.dumps({"loadBalancingConfig": [{"round_robin": {}}]})),
    # By default a restarted service could go unnoticed for two minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 500),
    ("grpc.enable_http_proxy", 0),
]


class Peers:
    """The services that one process may call. Each RPC has its own request type, which picks the method."""

    def __init__(
        self, name: str, channels: Mapping[str, grpc.aio.Channel], tokens: CallerTokens, timeout_seconds: float
    ) -> None:
        self._identity = Caller.system(service=name)
        self._channels = channels
        self._tokens = tokens
        self._timeout_seconds = timeout_seconds
        self._methods: dict[str, tuple[str, str, Any]] = {}
        for service, method in all_methods():
            if service in channels:
                stub = channels[service].unary_unary(
                    f"/{method.containing_service.full_name}/{method.name}",
                    request_serializer=message_factory.GetMessageClass(method.input_type).SerializeToString,
                    response_deserializer=message_factory.GetMessageClass(method.output_type).FromString,
                )
                self._methods[method.input_type.full_name] = (service, method.name, stub)

    @classmethod
    @contextlib.asynccontextmanager
    async def open(
        cls, name: str, addresses: Mapping[str, object], tokens: CallerTokens, timeout_seconds: float
    ) -> AsyncIterator["Peers"]:
        async with contextlib.AsyncExitStack() as stack:
            channels = {
                service: await stack.enter_async_context(grpc.aio.insecure_channel(str(address), _CHANNEL_OPTIONS))
                for service, address in addresses.items()
            }
            yield cls(name, channels, tokens, timeout_seconds)

    async def call(
        self, request: Message, response: type[Response], *, token: str | None = None, accept_language: str = ""
    ) -> Response:
        """Call as the holder of a caller token, or with none given as this service. Raises what the handler raised."""
        service, name, stub = self._methods[request.DESCRIPTOR.full_name]
        with tracing.span(f"call {name}", kind=SpanKind.CLIENT):
            metadata = {
                "authorization": f"Bearer {self._tokens.sign(self._identity) if token is None else token}",
                "x-request-id": request_id.get(),
                "accept-language": accept_language,
                "traceparent": tracing.current_traceparent(),
            }
            try:
                answer = await stub(
                    request, metadata=[item for item in metadata.items() if item[1]], timeout=self._timeout_seconds
                )
            except grpc.aio.AioRpcError as error:
                raise from_rpc_error(error, service) from None
        return cast(Response, answer)

    async def is_serving(self, service: str) -> bool:
        stub: Any = health_pb2_grpc.HealthStub(self._channels[service])
        try:
            answer = await stub.Check(health_pb2.HealthCheckRequest(), timeout=_HEALTH_SECONDS)
        except grpc.aio.AioRpcError:
            return False
        return bool(answer.status == health_pb2.HealthCheckResponse.SERVING)
