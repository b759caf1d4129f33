"""`balcao up --demo`: an organization, a simulated WhatsApp number, customers who keep writing, and an AI agent."""

import asyncio
import contextlib
import runpy
import secrets
import shlex
import sys
from pathlib import Path
from typing import Any

import aiohttp

from balcao_cli import ports
from balcao_cli.datadir import DataDir
from balcao_cli.mesh import Mesh
from balcao_directory.organizations import create_organization
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import StartupError
from balcao_simulator import Customers, ReceiptPlan, Simulator

_DOMAIN = "girassol.example"
_TEAM = {"gerente": ("Gerente", "manager"), "ana": ("Ana", "agent"), "bruno": ("Bruno", "agent")}
_NUMBER = "girassol"
_HEARTBEAT_SECONDS = 60
# Of its first three customers the AI answers one, and hands one to each of the two agents.
_SEED = 2
# Where a wheel has it, and where a checkout does.
_AGENT_PATHS = (Path(__file__).with_name("example_agent.py"), Path(__file__).parents[2] / "examples/agent.py")


class _NotAuthenticated(StartupError):
    pass


class _Client:
    """The demo uses the public API, as any client would."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def call(self, token: str, verb: str, path: str, **body: object) -> Any:
        headers = {"Authorization": f"Bearer {token}"}
        async with self._session.request(verb, f"/api/v1{path}", headers=headers, json=body) as response:
            if not response.ok:
                failure = _NotAuthenticated if response.status == 401 else StartupError
                raise failure(f"The demo's {verb} {path} got {response.status}: {await response.text()}")
            return await response.json()

    async def log_in_agents(self, demo: dict[str, Any]) -> dict[str, str]:
        """Tokens by display name. Whoever was given another password since the last run is left out."""
        tokens = {}
        for login, (name, role) in _TEAM.items():
            if role == "agent":
                account = {"organization": demo["slug"], "email": f"{login}@{_DOMAIN}", "password": demo["password"]}
                with contextlib.suppress(_NotAuthenticated):
                    tokens[name] = (await self.call("", "POST", "/sessions", **account))["token"]
        return tokens


async def run_demo(data: DataDir, mesh: Mesh) -> None:
    """Run until cancelled. A second run on the same folder carries on with the same organization."""
    async with contextlib.AsyncExitStack() as stack:
        client = _Client(await stack.enter_async_context(aiohttp.ClientSession(mesh.url)))
        demo = data.read("demo") or await _create(data, mesh, client)
        simulator = Simulator()
        stack.push_async_callback(simulator.stop)
        try:
            await simulator.start(demo["simulator_port"])
        except OSError:
            raise StartupError(f"The demo's simulator needs port {demo['simulator_port']}, which is in use.") from None
        number = simulator.add_number(key=_NUMBER, api_key=demo["api_key"], webhook_secret=demo["webhook_secret"])
        number.webhook_url = mesh.url + demo["webhook_path"]
        # Out of order and twice each, to show that the status still only climbs.
        number.receipts = ReceiptPlan(acks=(1, 2, 3), shuffle=True, repeat=2, delay=0.4)

        tokens = await client.log_in_agents(demo)
        if not tokens:
            raise StartupError(f"None of the demo's agents can log in. Delete {data.path}/demo.json for a new demo.")
        print(_instructions(mesh, demo, *next(iter(tokens.items()))), flush=True)
        async with asyncio.TaskGroup() as group:
            group.create_task(Customers(number, seed=_SEED).run())
            group.create_task(_run_agent(mesh.url, demo["ai_token"]))
            group.create_task(_stay_online(client, list(tokens.values())))


async def _create(data: DataDir, mesh: Mesh, client: _Client) -> dict[str, Any]:
    demo: dict[str, Any] = {
        "password": secrets.token_hex(6),
        "api_key": secrets.token_urlsafe(),
        "webhook_secret": secrets.token_urlsafe(),
        "simulator_port": ports.free_port(),
    }
    async with Database.open(mesh.database_urls["directory"], name="demo") as db:
        organization = await create_organization(
            db, "Loja Girassol", admin_email=f"admin@{_DOMAIN}", admin_name="Admin", admin_password=demo["password"]
        )
    admin = organization.token
    for login, (name, role) in _TEAM.items():
        email = f"{login}@{_DOMAIN}"
        member = await client.call(admin, "POST", "/team", email=email, name=name, role=role, password=demo["password"])
        if role == "agent":
            await client.call(admin, "PUT", f"/attendants/{member['user_id']}/availability", is_available=True)
    await client.call(admin, "PATCH", "/settings", routing={"mode": "round_robin"}, ai={"enabled": True})
    ai = await client.call(admin, "POST", "/tokens", name="Example agent", role="agent", kind="ai")
    channel = await client.call(
        admin,
        "POST",
        "/channels",
        provider="waha",
        name="WhatsApp da loja",
        external_id=_NUMBER,
        base_url=f"http://{ports.LOOPBACK}:{demo['simulator_port']}",
        api_key=demo["api_key"],
        webhook_secret=demo["webhook_secret"],
    )
    demo |= {"slug": organization.slug, "webhook_path": channel["webhook_path"], "ai_token": ai["token"]}
    data.write("demo", demo)
    return demo


def load_agent() -> dict[str, Any]:
    """The names in examples/agent.py."""
    return runpy.run_path(str(next(path for path in _AGENT_PATHS if path.exists())))


async def _run_agent(url: str, token: str) -> None:
    """In this process, so that it cannot outlive the demo. Revoking its token makes way for another agent."""
    agent = load_agent()
    try:
        await agent["work"](url, token)
    except agent["Refused"] as refusal:
        print(f"The example agent has stopped, because its token got {refusal}.", file=sys.stderr, flush=True)


async def _stay_online(client: _Client, tokens: list[str]) -> None:
    while True:
        for token in tokens:
            # A service may be restarting, and the next beat will do.
            with contextlib.suppress(StartupError, aiohttp.ClientError, TimeoutError):
                await client.call(token, "POST", "/attendants/heartbeat")
        await asyncio.sleep(_HEARTBEAT_SECONDS)


def _instructions(mesh: Mesh, demo: dict[str, Any], name: str, token: str) -> str:
    logins = [("admin", "admin"), *((login, role) for login, (_, role) in _TEAM.items())]
    api = f"{mesh.url}/api/v1"
    authorized = 'curl -s -H "Authorization: Bearer $TOKEN"'
    return "\n".join(
        [
            "",
            "The demo is running: simulated customers are writing to Loja Girassol.",
            "An example agent answers the easy questions and hands the rest to the team.",
            "",
            f"  organization  {demo['slug']}",
            f"  password      {demo['password']}",
            *(f"  {role:<13} {login}@{_DOMAIN}" for login, role in logins),
            "",
            f"See {name}'s conversations, answer one, and watch its status climb to read:",
            "",
            f"  TOKEN={shlex.quote(token)}",
            f"  {authorized} '{api}/conversations?assigned_to=me'",
            f"""  {authorized} {api}/conversations/ID/messages -d '{{"body": "Olá! Como posso ajudar?"}}'""",
            f"  {authorized} {api}/conversations/ID/messages",
            "",
            "Ctrl-C stops everything and keeps the data.",
        ]
    )
