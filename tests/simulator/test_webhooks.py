import asyncio
import hmac

import pytest

from balcao_simulator import Delivery, Redelivery
from tests.simulator.rig import PHONE, Rig

VECTOR = (
    "62c4b875216113fa941235c5fe2d27388cfea12580ae27089b6c475219ea4faa"
    "9cd4c8b72aca2b334379b34b0503dba836460cfc98510c204a65e796aab200db"
)


async def test_signature_matches_the_test_vector(rig: Rig) -> None:
    assert await rig.number().post('{"ping":"olá"}'.encode()) == Delivery(200, b"noted")
    [hook] = rig.receiver.hooks
    assert hook.headers["X-Webhook-Hmac"] == VECTOR
    assert hook.headers["X-Webhook-Hmac-Algorithm"] == "sha512"


async def test_the_secret_can_be_replaced_or_left_out(rig: Rig) -> None:
    number = rig.number()
    await number.post(b"not json", secret="other")
    await number.post(b"not json", secret="")
    wrong, unsigned = rig.receiver.hooks
    assert wrong.headers["X-Webhook-Hmac"] == hmac.new(b"other", b"not json", "sha512").hexdigest()
    assert "X-Webhook-Hmac" not in unsigned.headers


async def test_awkward_text_arrives_signed_and_unchanged(rig: Rig) -> None:
    text = "olá \x00 \ud83d 🌻"
    await rig.number().customer_writes(PHONE, text)
    [hook] = rig.receiver.hooks
    assert hook.payload["body"] == text
    assert hook.headers["X-Webhook-Hmac"] == hmac.new(b"example-secret", hook.body, "sha512").hexdigest()


async def test_a_post_is_made_once_by_default(rig: Rig) -> None:
    rig.receiver.statuses.append(503)
    assert (await rig.number().customer_writes(PHONE, "Oi")).status == 503
    assert len(rig.receiver.hooks) == 1


@pytest.mark.parametrize(("statuses", "last", "posts"), [([401, 503], 200, 3), ([503] * 9, 503, 4)])
async def test_retries_resend_the_same_bytes_up_to_a_bound(
    rig: Rig, statuses: list[int], last: int, posts: int
) -> None:
    rig.receiver.statuses.extend(statuses)
    assert (await rig.number().customer_writes(PHONE, "Oi", retry=True)).status == last
    assert [hook.body for hook in rig.receiver.hooks] == [rig.receiver.hooks[0].body] * posts


async def test_a_longer_retry_after_wins(rig: Rig) -> None:
    rig.receiver.statuses.append(503)
    rig.receiver.headers["Retry-After"] = "1"
    await rig.number().post(b"{}", retry=True)
    first, second = rig.receiver.hooks
    assert second.at - first.at >= 0.99


async def test_a_receiver_that_is_down_gives_status_0(rig: Rig) -> None:
    number = rig.number()
    await rig.receiver.stop()
    assert await number.customer_writes(PHONE, "Oi", message_id="A1") == Delivery(0, b"", "A1")
    await rig.receiver.start()


async def test_stop_ends_a_post_that_is_being_retried(rig: Rig) -> None:
    number = rig.number()
    number.redelivery = Redelivery(retries=5, delay=60)
    rig.receiver.statuses.append(503)
    post = asyncio.create_task(number.post(b"{}", retry=True))
    await rig.receiver.wait_for(1)
    await rig.simulator.stop()
    assert not (await asyncio.wait_for(post, 1)).ok


async def test_posting_needs_a_webhook_url(rig: Rig) -> None:
    number = rig.number()
    number.webhook_url = None
    with pytest.raises(RuntimeError, match="webhook_url"):
        await number.customer_writes(PHONE, "Oi")
