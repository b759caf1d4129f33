import asyncio
import time

import aiohttp
import pytest

from balcao_simulator import Fault, ReceiptPlan
from tests.simulator.rig import Rig


@pytest.mark.parametrize(
    ("fault", "status", "says", "sent"),
    [
        (Fault.NOT_WORKING, 422, "'expected': ['WORKING']", 0),
        (Fault.UNAUTHORIZED, 401, "Unauthorized", 0),
        (Fault.BARRED, 500, "server returned error 463", 0),
        (Fault.ERROR_AFTER_SENDING, 500, "'text': 'Olá'", 1),
        (Fault.NO_ID, 201, "{}", 1),
    ],
)
async def test_faults_that_answer(rig: Rig, fault: Fault, status: int, says: str, sent: int) -> None:
    number = rig.number()
    number.receipts = ReceiptPlan((2,))
    number.fail_next(fault)
    answered, body = await rig.send()
    await number.settled()
    assert answered == status
    assert says in str(body)
    assert (number.calls, len(number.sent), len(rig.receiver.acks)) == (1, sent, sent)


async def test_each_valid_call_uses_one_fault(rig: Rig) -> None:
    number = rig.number()
    number.fail_next(Fault.NOT_WORKING, Fault.BARRED)
    await rig.send(api_key="wrong")
    assert [(await rig.send())[0] for _ in range(3)] == [422, 500, 201]
    await number.wait_for_calls(4)


async def test_drop_resets_the_connection_after_sending(rig: Rig, caplog: pytest.LogCaptureFixture) -> None:
    number = rig.number()
    number.fail_next(Fault.DROP_AFTER_SENDING)
    with pytest.raises(aiohttp.ClientOSError, match="reset"):
        await rig.send()
    assert len(number.sent) == 1
    assert caplog.records == []


async def test_a_hung_call_gets_its_receipts_and_answers_on_release(rig: Rig) -> None:
    number = rig.number()
    number.receipts = ReceiptPlan((2,))
    for round_ in (1, 2):
        number.fail_next(Fault.HANG_AFTER_SENDING)
        call = asyncio.create_task(rig.send())
        await rig.receiver.wait_for(round_)
        await number.settled()
        assert not call.done()
        number.release()
        assert (await call)[0] == 201


async def test_latency_delays_refusals_too(rig: Rig) -> None:
    number = rig.number()
    number.latency = 0.05
    number.fail_next(Fault.NOT_WORKING)
    for _ in range(2):
        started = time.monotonic()
        await rig.send()
        assert time.monotonic() - started >= 0.049


async def test_a_wait_that_times_out_says_how_far_it_got(rig: Rig) -> None:
    number = rig.number()
    await rig.send()
    with pytest.raises(TimeoutError, match="1 of 2 sent messages"):
        await number.wait_for_sent(2, timeout=0.01)
