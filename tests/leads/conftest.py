import pytest

from tests.support.sales import Sales


@pytest.fixture
async def sales(desk):
    return await Sales.open(desk)
