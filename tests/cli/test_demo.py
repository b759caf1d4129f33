"""`balcao up --demo`, followed as its instructions say."""

import asyncio
import re
import signal

import aiohttp

from tests.cli.commands import Up, is_alive
from tests.support.desk import Client
from tests.support.waiting import eventually

LAST_LINE = "Ctrl-C stops everything"


def printed(up, label):
    return re.search(rf"^  {label} +(\S+)$", up.output, re.MULTILINE)[1]


async def paste(up, number, conversation_id=""):
    """Make the request of one of the printed curl lines. A shell expands it, and the machine needs no curl."""
    lines = [line for line in up.output.splitlines() if line.startswith(("  TOKEN=", "  curl "))]
    command = lines[number].replace("/ID/", f"/{conversation_id}/")
    script = f"curl() {{ printf '%s\\n' \"$@\"; }}\n{lines[0]}\n{command}"
    shell = await asyncio.create_subprocess_exec("sh", "-c", script, stdout=asyncio.subprocess.PIPE)
    silent, option, header, url, *data = (await shell.communicate())[0].decode().splitlines()
    assert (silent, option, data[:1]) in (("-s", "-H", []), ("-s", "-H", ["-d"]))
    headers = dict([header.split(": ")])
    async with aiohttp.request(
        "POST" if data else "GET", url, headers=headers, data=data[1] if data else None
    ) as answer:
        return await answer.json()


async def answer_a_customer(up):
    async def mine():
        return (await paste(up, 1))["conversations"]

    key = (await eventually(mine))[0]["id"]
    (reply,) = (await paste(up, 2, key))["messages"]

    async def is_read():
        return (reply["id"], "read") in [(m["id"], m["status"]) for m in (await paste(up, 3, key))["messages"]]

    await eventually(is_read)
    return reply


async def test_the_printed_logins_and_commands_work_and_the_demo_carries_on_after_a_restart(tmp_path, http):
    async with Up(tmp_path, "--demo") as up:
        await up.start(until=LAST_LINE)
        account = {"organization": printed(up, "organization"), "password": printed(up, "password")}
        members = {}
        for role, email in re.findall(r"^  (\w+) +(\S+@\S+)$", up.output, re.MULTILINE):
            session = await Client(http, up.url).post("/sessions", email=email, **account)
            members[email.partition("@")[0]] = member = Client(http, up.url, session["token"])
            assert (await member.get("/me"))["role"] == role
        assert list(members) == ["admin", "gerente", "ana", "bruno"]
        reply = await answer_a_customer(up)

        async def tagged_by_the_ai():
            return [c for c in await members["admin"].conversations(status="ai_handling") if c["tags"]]

        await eventually(tagged_by_the_ai)

        # Trying the API on the demo's own accounts must not keep it from starting again.
        await members["ana"].post("/me/password", current_password=account["password"], new_password="outra senha")
        (token,) = await members["admin"].all("/tokens", "tokens")
        await members["admin"].delete(f"/tokens/{token['id']}")
        await members["admin"].patch("/settings", ai={"enabled": False})
        pids = [*up.children.values(), up.postgres_pid]
        # What closing the terminal sends.
        assert await up.stop(signal.SIGHUP) == 0
        assert not any(map(is_alive, pids))

        await up.start(until=LAST_LINE)
        assert {label: printed(up, label) for label in account} == account
        assert reply["id"] in [m["id"] for m in await members["admin"].messages(reply["conversation_id"])]
        assert (await answer_a_customer(up))["sent_by_user_id"] != reply["sent_by_user_id"]
        assert "The example agent has stopped" in up.output
        assert '"level":"error"' not in up.output
