"""One shape for every refusal, with the request's id."""

import pytest

from balcao_runtime.ids import is_id, new_id
from tests.gateway.wire import refusal


@pytest.mark.parametrize(
    "header", ["", "Bearer", "Bearer unknown", "Basic {token}", "{token}", "Bearer çã" + "x" * 999]
)
async def test_a_missing_or_unknown_credential_is_401(desk, header):
    headers = {"Authorization": header.format(token=desk.admin.token)}
    answer = await desk.anonymous.request("GET", "/me", headers=headers)
    assert refusal(answer) == (401, "unauthenticated")
    assert answer.headers["WWW-Authenticate"] == "Bearer"


async def test_the_scheme_is_read_in_any_case(desk):
    answer = await desk.anonymous.request("GET", "/me", headers={"Authorization": f"bearer  {desk.admin.token}"})
    assert answer.json["user"]["user_id"] == desk.admin.id


async def test_a_role_too_low_is_403_and_says_which_is_needed(desk):
    answer = await (await desk.member("viewer")).request("GET", "/team")
    assert refusal(answer) == (403, "forbidden")
    assert answer.json["error"]["details"] == {"min_role": "manager"}


async def test_a_missing_route_or_resource_is_404(desk):
    for path in ("/nothing", "/me/", "/conversations//claim", f"/conversations/{new_id()}"):
        assert refusal(await desk.admin.request("GET", path)) == (404, "not_found")


async def test_a_wrong_verb_is_405_and_lists_every_right_one(desk):
    answer = await desk.admin.request("PUT", "/team")
    assert refusal(answer) == (405, "method_not_allowed")
    assert answer.headers["Allow"] == "GET, HEAD, POST"


async def test_a_clients_request_id_comes_back_and_is_recorded_with_the_change(desk):
    answer = await desk.admin.request("PATCH", "/settings", {"visibility_mode": "own"}, headers={"X-Request-Id": "r-1"})
    assert answer.headers["X-Request-Id"] == "r-1"
    assert [row["type"] for row in await desk.rows("core.event_log") if row["request_id"] == "r-1"] == [
        "settings.changed"
    ]


async def test_a_missing_or_unusable_request_id_is_replaced_by_a_new_one(desk):
    given = ["", "", "two words", "ação", "x" * 65]
    ids = [(await desk.admin.request("GET", "/me", headers={"X-Request-Id": g})).headers["X-Request-Id"] for g in given]
    assert len(set(filter(is_id, ids))) == len(given)
