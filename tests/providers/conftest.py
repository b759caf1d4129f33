import pytest

from balcao_ingest.providers.http import Http
from tests.providers.wire import Remote


@pytest.fixture
async def remote():
    async with Remote.run() as running:
        yield running


@pytest.fixture
async def stranger():
    """A host that the operator allows, and that is not the channel's."""
    async with Remote.run() as running:
        yield running


@pytest.fixture
async def client(remote, stranger):
    async with Http.open([remote.host, stranger.host], timeout_seconds=30) as http:
        yield http
