"""One organization's backlog does not hold up another's."""

from balcao_routing.config import RoutingSettings
from tests.support.steps import holding
from tests.support.waiting import eventually

ONE_PASS = RoutingSettings.model_fields["routing_batch_size"].default


async def test_a_customer_who_arrives_during_anothers_backlog_is_served_in_the_next_pass(desk, other_desk):
    database, backlog = desk.mesh.database, 2 * ONE_PASS + 1
    await other_desk.admin.go_online()
    await other_desk.admin.patch("/settings", routing={"mode": "round_robin"})
    await desk.admin.go_online(capacity=backlog)
    await other_desk.idle()
    await desk.idle()
    fill = """
        INSERT INTO assignment.conversations (organization_id, id, channel_id, contact_id, last_message_at)
        SELECT $1, gen_random_uuid(), $2, gen_random_uuid(), now() FROM generate_series(1, $3)
    """
    await database.fetch(fill, desk.id, desk.channel["id"], backlog)

    # The backlog's first pass is under way before the other customer writes.
    async with holding(desk, "SELECT assignment.lock_attendants($1)", [desk.admin.id]) as stuck:
        await desk.admin.patch("/settings", routing={"mode": "round_robin"})
        await stuck(1)
        await other_desk.number.customer_writes(other_desk.new_phone(), "Olá")
        await eventually(lambda: other_desk.events("conversation.routing_requested"))
    await desk.idle()
    await other_desk.idle()

    (theirs,) = await other_desk.rows("assignment.assignment_events")
    ours = await desk.rows("assignment.assignment_events")
    assert len(ours) == backlog
    assert ONE_PASS <= sum(row["id"] < theirs["id"] for row in ours) <= ONE_PASS + ONE_PASS // 2
