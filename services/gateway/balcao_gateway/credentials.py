"""Trades each request's credential for a caller token. Nothing is cached, so a changed role applies at once."""

from starlette.requests import Request

from balcao.directory.v1.directory_pb2 import ExchangeCredentialsRequest, ExchangeCredentialsResponse
from balcao_gateway import cookies
from balcao_runtime.batching import Batcher
from balcao_runtime.errors import Unauthenticated
from balcao_runtime.rpc.client import Peers

_MAX_CREDENTIAL_LENGTH = 200


class Credentials:
    def __init__(self, peers: Peers, max_waiting: int) -> None:
        self._peers = peers
        self._batcher = Batcher("exchange credentials", self._exchange, max_items=256, max_waiting=max_waiting)

    async def caller_token(self, request: Request) -> str:
        scheme, _, credential = request.headers.get("authorization", "").partition(" ")
        if not scheme and request.url.path.startswith("/api/"):
            scheme, credential = "bearer", cookies.credential_in(request)
        if scheme.lower() != "bearer" or not credential.strip():
            raise Unauthenticated("Send the header 'Authorization: Bearer TOKEN'. POST /api/v1/sessions gives one.")
        token = len(credential) <= _MAX_CREDENTIAL_LENGTH and await self._batcher.submit(credential.strip())
        if not token:
            raise Unauthenticated("The token is unknown or has expired.")
        return token

    async def _exchange(self, credentials: list[str]) -> list[str]:
        request = ExchangeCredentialsRequest(credentials=credentials)
        return list((await self._peers.call(request, ExchangeCredentialsResponse)).caller_tokens)
