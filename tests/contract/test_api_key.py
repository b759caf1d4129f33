"""Evolution puts its live API key in every webhook."""

import json

from balcao_simulator import ReceiptPlan
from tests.contract.samples import NAMES, load, sample_chat

TABLES = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE tableowner = current_user"


async def tables_holding(desk, text):
    """Among the desk's rows. Bytes show as hexadecimal in a row's text."""
    database = desk.mesh.database
    searches = (
        f"SELECT '{table}' FROM {table} t WHERE strpos(t::text, $1) + strpos(t::text, $2) > 0"
        " AND strpos(t::text, $3) > 0"
        for (table,) in await database.fetch(TABLES)
    )
    return {table for (table,) in await database.fetch(" UNION ".join(searches), text, text.encode().hex(), desk.id)}


async def test_evolutions_api_key_is_in_no_table_no_answer_and_no_log(desk):
    chat = await sample_chat(desk, "evolution")
    keys = ("SYNTHETIC-NOT-A-REAL-KEY", chat.number.api_key)
    chat.number.echoes, chat.number.receipts = True, ReceiptPlan(acks=(3,))
    await chat.open(f"Olá, {desk.slug}")
    await chat.send("Temos", until="read")
    for name in (name for name in NAMES if name.startswith("evolution/")):
        body = load(name, "")
        assert keys[0].encode() in body
        # Whole, unreadable, and cut short right after the key.
        for variant in (body, body[1:], body[: body.index(keys[0].encode()) + len(keys[0])]):
            assert (await chat.number.post(variant)).status == 200
    await desk.idle()

    shown = [await chat.admin.get(f"/webhooks/{each['id']}") for each in await chat.admin.all("/webhooks", "webhooks")]
    assert await tables_holding(desk, f"Olá, {desk.slug}") >= {"ingest.webhooks", "ingest.messages"}
    for key in keys:
        assert await tables_holding(desk, key) == set()
        assert key not in desk.mesh.log()
        assert key not in json.dumps(shown)
