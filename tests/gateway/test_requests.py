"""How bodies and URLs are read."""

import json

import pytest

from tests.gateway.wire import begun, read_answer, refusal

LIMIT = 1 << 20


@pytest.mark.parametrize(
    "body",
    [b"{", b"a=1", b"{} {}", b"\xff\xfe", b'{"a": NaN}', b"[]", b"null", b'"text"']
    + [pytest.param(b'{"a":' * depth + b"1" + b"}" * depth, id=f"{depth} deep") for depth in (65, 100_000)]
    + [pytest.param(b'{"a": ' + b"9" * 5000 + b"}", id="endless number")],
)
async def test_a_body_that_is_no_json_object_is_refused(desk, body):
    assert refusal(await desk.admin.request("PATCH", "/settings", data=body)) == (422, "invalid_json")


async def test_a_wrong_value_is_named_as_the_client_wrote_it_and_changes_nothing(desk):
    before = await desk.admin.get("/settings")
    cases = [
        *(("visibility_mode", {"visibility_mode": v}) for v in ("OWN", "VISIBILITY_MODE_OWN", "unspecified", 1, [])),
        *(("routing", {"routing": v}) for v in ("load", [], 1, None)),
        *(("routing.backoff_seconds", {"routing": {"backoff_seconds": v}}) for v in ("5", True, 1.5, 2**31, 0, None)),
        ("routing.mood", {"visibility_mode": "own", "routing": {"mood": "load"}}),
        ("visibilityMode", {"visibilityMode": "own"}),
    ]
    for field, body in cases:
        answer = await desk.admin.request("PATCH", "/settings", body)
        assert (refusal(answer), answer.field) == ((422, "invalid_argument"), field)
        assert answer.json["error"]["message"].startswith(f"{field} ")
    assert await desk.admin.get("/settings") == before


async def test_text_and_booleans_are_not_guessed_from_other_types(desk):
    path = f"/attendants/{desk.admin.id}/availability"
    for value in ("true", 1):
        assert (await desk.admin.request("PUT", path, {"is_available": value})).field == "is_available"
    assert (await desk.admin.request("POST", "/me/password", {"new_password": 12345678})).field == "new_password"


async def test_a_wrong_parameter_is_named(desk):
    for query in ("statu=open", "statu=", "status=OPEN", "status=open&status=closed", "page_size=201", "page_size=1.5"):
        assert (await desk.admin.request("GET", f"/conversations?{query}")).field == query.partition("=")[0]
    assert (await desk.admin.request("GET", "/metrics/attendants?from=yesterday")).field == "from"


async def test_an_empty_parameter_counts_as_not_given(desk):
    assert await desk.admin.conversations(status="", page_size="", assigned_to="") == []


async def test_a_password_is_not_taken_from_the_url(desk):
    assert (await desk.admin.request("POST", "/me/password?new_password=long-enough")).field == "new_password"


async def test_a_body_cannot_point_at_another_resource_than_its_path(desk):
    first, second = await desk.customer_writes(), await desk.customer_writes()
    assert (await desk.admin.post(f"/conversations/{first}/claim", id=second))["conversation"]["id"] == first


async def test_an_act_needs_no_body_and_a_body_needs_no_content_type(desk):
    assert (await desk.admin.request("POST", "/attendants/heartbeat")).status == 200
    answer = await desk.admin.request("PATCH", "/settings", data=b'{"routing": {"backoff_seconds": 5.0}}')
    assert answer.json["routing"]["backoff_seconds"] == 5


async def test_a_patch_changes_only_the_fields_given_nested_ones_too(desk):
    before = await desk.admin.patch("/settings", visibility_mode="own", routing={"mode": "load"})
    after = await desk.admin.patch("/settings", routing={"heartbeat_timeout_seconds": 0})
    assert after == before | {"routing": before["routing"] | {"heartbeat_timeout_seconds": 0}}


async def test_nul_is_dropped_and_a_lone_surrogate_replaced(desk):
    key = await desk.customer_writes()
    for given, stored in [("a\0b", "ab"), ("a\ud83d b 🌻", "a\ufffd b 🌻")]:
        assert (await desk.reply(key, given))["body"] == stored
    assert (await desk.admin.request("PATCH", "/settings", {"a\0\udc00": 1})).field == "a\ufffd"


async def test_a_body_may_reach_the_limit(desk):
    body = json.dumps({"visibility_mode": "own"}).ljust(LIMIT)
    assert (await desk.admin.request("PATCH", "/settings", data=body)).json["visibility_mode"] == "own"


async def test_a_body_declared_too_large_is_refused_before_it_is_sent(desk):
    async with begun(desk, "PATCH /settings", f"Content-Length: {LIMIT + 1}") as (reader, _):
        answer = await read_answer(reader)
    assert refusal(answer) == (413, "too_large")
    assert answer.json["error"]["details"] == {"limit_bytes": str(LIMIT)}


async def test_a_chunked_body_is_refused_once_it_passes_the_limit_without_waiting_for_its_end(desk):
    async with begun(desk, "PATCH /settings", "Transfer-Encoding: chunked") as (reader, writer):
        for size in (LIMIT // 2, LIMIT // 2, 1):
            writer.write(b"%x\r\n%b\r\n" % (size, b" " * size))
        assert refusal(await read_answer(reader)) == (413, "too_large")
