"""Anonymizing a contact erases them everywhere, and leaves counts and timings."""

from pathlib import Path

from balcao_simulator import Fault
from tests.support.waiting import eventually

PHONE, LID = "553195550177", "100000000000177"
TRACES = (PHONE, "5531995550177", LID, "Quintela", "quintela", "sigilo", "laudo.pdf")
TABLES = """
    SELECT attrelid::regclass::text FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
    WHERE attname = 'organization_id' AND relkind = 'r'
"""


async def tables_holding(desk, *traces):
    """Every table of every service, read as the owner."""
    found = set()
    for (table,) in await desk.mesh.database.fetch(TABLES):
        content = repr([dict(row) for row in await desk.rows(table)])
        if any(trace in content for trace in traces):
            found.add(table)
    return found


def files_of(desk):
    folder = Path(desk.mesh.environment("ingest")["BALCAO_MEDIA_URL"])
    return [path for path in folder.rglob("*") if desk.id in str(path) and path.is_file()]


async def test_nothing_of_them_is_left_in_any_table_and_the_figures_stay(desk):
    number = desk.number
    bystander = await desk.customer_writes("outra pessoa")
    await number.customer_writes(None, "sigilo um", lid=LID, name="Iara Quintela")
    key = await desk.customer_writes("sigilo dois", phone=PHONE, message_id=f"ID{PHONE}")
    key = await desk.customer_writes("sigilo três", phone=PHONE, lid=LID, message_id="THIRD")
    await number.customer_sends_media(PHONE, "document", b"%PDF", "application/pdf", filename="laudo.pdf")
    await number.customer_sends_location(PHONE, -19.9, -43.9, place="Casa Quintela")
    await number.customer_writes_in_group(PHONE, "sigilo no grupo")
    await number.post(b'{"broken": "%s' % PHONE.encode())
    await number.send_receipt((await desk.reply(key, "sigilo quatro"))["external_id"], 3)
    await desk.admin.post(f"/conversations/{key}/notes", body="sigilo cinco")
    contact = (await desk.conversation(key))["contact_id"]
    pipeline = await desk.admin.post("/pipelines", name="Vendas", stages=[{"name": "Novo"}])
    await desk.admin.post("/leads", title="Iara Quintela", pipeline_id=pipeline["id"], contact_id=contact)

    async def has_files():
        return files_of(desk)

    await eventually(has_files)
    await desk.idle()
    before, figures = await desk.admin.messages(key), (await desk.admin.get("/metrics/attendants"))["attendants"]
    assert {"ingest.webhooks", "ingest.messages", "ingest.media", "assignment.leads"} <= await tables_holding(
        desk, *TRACES
    )

    erased = await desk.admin.post(f"/contacts/{contact}/anonymize")
    assert (erased["name"], erased["phone"], erased["identities"]) == (None, None, [])
    assert await desk.admin.post(f"/contacts/{contact}/anonymize") == erased

    async def forgotten():
        assert await tables_holding(desk, *TRACES) == set()
        return not files_of(desk)

    async with desk.mesh.extra("ingest", PRUNE_INTERVAL_SECONDS="0.2"):
        await eventually(forgotten)
    kept = ("id", "direction", "status", "sent_at", "delivered_at", "read_at")
    after = await desk.admin.messages(key)
    assert [[m[name] for name in kept] for m in after] == [[m[name] for name in kept] for m in before]
    assert {(m["body"], m["external_id"], m["media"], m["location"]) for m in after} == {("", None, None, None)}
    assert (await desk.admin.get("/metrics/attendants"))["attendants"] == figures
    assert [c["id"] for c in await desk.admin.conversations()] == [bystander]
    assert "ingest.webhooks" in await tables_holding(desk, "outra pessoa")

    # The provider repeats itself, which brings nothing back. A new message makes a new contact.
    assert (await number.customer_writes(PHONE, "sigilo três", message_id="THIRD")).status == 200
    assert await tables_holding(desk, *TRACES) == set()
    assert (await desk.conversation(await desk.customer_writes(phone=PHONE)))["contact_id"] != contact


async def test_nothing_more_leaves_for_them_and_nothing_can_be_added(desk):
    key = await desk.customer_writes()
    contact = (await desk.conversation(key))["contact_id"]
    desk.number.fail_next(Fault.HANG_AFTER_SENDING)
    first, queued = (await desk.admin.post(f"/conversations/{key}/messages", body="a\n\nb", split=True))["messages"]
    await desk.number.wait_for_sent(1)
    await desk.admin.post(f"/contacts/{contact}/anonymize")
    desk.number.release()
    await desk.wait_for_status(queued, "failed")
    assert [sent.text for sent in desk.number.sent] == ["a"]
    assert (await desk.refresh(first))["external_id"] is None

    for verb, path, body in [
        ("PATCH", f"/contacts/{contact}", {"name": "Iara", "is_blocked": False}),
        ("POST", f"/conversations/{key}/notes", {"body": "Era a Iara"}),
        ("POST", "/conversations", {"channel_id": desk.channel["id"], "contact_id": contact}),
    ]:
        assert (await desk.admin.request(verb, path, body)).error == (409, "contact_anonymized"), path


async def test_what_the_provider_says_of_a_send_that_was_in_flight_leaves_no_trace(desk):
    key = await desk.customer_writes(phone=PHONE)
    desk.number.fail_next(Fault.HANG_AFTER_SENDING)
    (message,) = (await desk.admin.post(f"/conversations/{key}/messages", body="sigilo"))["messages"]
    await desk.number.wait_for_sent(1)
    (sent,) = desk.number.sent
    await desk.admin.post(f"/contacts/{(await desk.conversation(key))['contact_id']}/anonymize")
    await desk.idle()

    # One receipt beats the send's response, and one comes when all is done.
    await desk.number.send_receipt(sent.id, 2)
    desk.number.release()
    await desk.wait_for_status(message, "sent")

    async def forgotten():
        assert await tables_holding(desk, *TRACES) == set()
        return True

    await eventually(forgotten)
    await desk.number.send_receipt(sent.id, 3)
    await forgotten()
