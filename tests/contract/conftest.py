import pytest

from tests.contract.chats import Chat


@pytest.fixture
async def chat(request, desk):
    return await Chat.connect(desk, request.param)
