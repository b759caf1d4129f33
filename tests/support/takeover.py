"""Steps shared by the tests of what a takeover does to the AI's work."""

from balcao_simulator import Fault
from tests.support.steps import do
from tests.support.waiting import eventually

FIVE = ["Um", "Dois", "Três", "Quatro", "Cinco"]
SENT = ("sent", None)
STOPPED = ("failed", "turn_revoked")
REVOKED = (409, "turn_revoked")


async def new_turn(desk, agent, **message):
    """A customer writes, and the agent leases their turn."""
    key = await desk.customer_writes(**message)
    turn = await agent.next_turn()
    assert turn.key == key
    return turn


async def contact_of(desk, turn):
    return (await desk.conversation(turn.key))["contact_id"]


async def say(turn, texts):
    return (await turn.do("messages", body="\n\n".join(texts), split=True))["messages"]


async def stuck_reply(desk, turn):
    """Five bubbles. The provider has the first, and does not answer until `desk.number.release()`."""
    before = len(desk.number.sent)
    desk.number.fail_next(Fault.HANG_AFTER_SENDING)
    bubbles = await say(turn, FIVE)
    await desk.number.wait_for_sent(before + 1)
    return bubbles


async def outcomes(desk, bubbles):
    """Each as (status, error code), once none is `sending`."""

    async def ended():
        rows = {row["id"]: (row["status"], row["error_code"]) for row in await desk.rows("ingest.messages")}
        found = [rows[bubble["id"]] for bubble in bubbles]
        assert all(status != "sending" for status, _ in found), found
        return found

    return await eventually(ended)


def received(desk, phone=None):
    """By the provider's own record."""
    return [sent.text for sent in desk.number.sent if phone in (None, sent.phone)]


async def route_to_admin(desk, turn):
    """The AI hands off and routing finds an owner, so a person has the conversation and the turn still runs."""
    await turn.do("handoff", reason="Encomenda")
    await desk.admin.patch("/settings", routing={"mode": "round_robin"})
    await desk.admin.go_online()

    async def routed():
        return (await desk.conversation(turn.key))["assigned_to_user_id"] == desk.admin.id

    await eventually(routed)


async def claim(desk, turn):
    await do(desk.admin, "claim", turn.key)
