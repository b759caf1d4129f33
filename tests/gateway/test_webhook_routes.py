"""The webhook address's other two forms."""

from balcao_runtime.ids import new_id


async def test_a_webhook_may_have_its_events_name_after_the_address(desk):
    desk.number.webhook_url += "/messages-upsert"
    key = await desk.customer_writes("Tem girassol?")
    assert [message["body"] for message in await desk.admin.messages(key)] == ["Tem girassol?"]


async def test_a_handshakes_challenge_comes_back_as_text_that_no_browser_runs(desk):
    channel, _ = await desk.connect("meta", key="1055501", fields={"verify_token": "abre-te"})
    query = {"hub.mode": "subscribe", "hub.verify_token": "abre-te", "hub.challenge": "1158201444"}
    async with desk.http.get(desk.mesh.url + channel["webhook_path"], params=query) as response:
        assert (response.status, response.content_type, await response.text()) == (200, "text/plain", "1158201444")
        assert response.headers["X-Content-Type-Options"] == "nosniff"


async def test_a_handshake_that_is_odd_or_too_long_is_refused(desk):
    for channel_id in (desk.channel["id"], new_id(), "%00", "x" * 500):
        async with desk.http.get(f"{desk.mesh.url}/webhooks/{channel_id}?a=%00&%ff=%ed%a0%80") as response:
            assert 400 <= response.status < 500
    async with desk.http.get(desk.mesh.url + desk.channel["webhook_path"], params={"a": "x" * 5000}) as response:
        assert response.status == 413
