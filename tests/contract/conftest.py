import pytest

pytest.register_assert_rewrite("tests.contract.chats", "tests.contract.samples")

from tests.contract.chats import Chat  # noqa: E402


@pytest.fixture
async def chat(request, desk):
    return await Chat.connect(desk, request.param)
