"""An AI agent on a desk, working through the public API."""

from tests.support.desk import Member


class Turn(dict):
    """A leased turn. Its calls carry the lease token, and return the answer whether or not it is a refusal."""

    def __init__(self, agent, fields):
        super().__init__(fields)
        self.agent = agent
        self.key = fields["conversation_id"]
        self.token = fields["lease_token"]

    async def call(self, verb, **body):
        """`check`, `extend`, `complete` or `fail`."""
        return await self.agent.request("POST", f"/turns/{self['id']}/{verb}", body | {"lease_token": self.token})

    async def act(self, verb, **body):
        """On its conversation: `messages`, `tags`, `resolve`, `handoff` and the like."""
        path = f"/conversations/{self.key}/{verb}"
        return await self.agent.request("POST", path, body | {"lease_token": self.token})

    async def do(self, verb, **body):
        """The same, insisting on success."""
        return await self.agent.post(f"/conversations/{self.key}/{verb}", **body, lease_token=self.token)


class Agent(Member):
    @classmethod
    async def hire(cls, desk, role="agent", **settings):
        """Turn the AI on with these settings, and make its token."""
        await desk.admin.patch("/settings", ai={"enabled": True, **settings})
        token = await desk.token(role, kind="ai")
        # Following the settings late would send the first turn to the reviewer, whose lock a lease skips.
        await desk.idle()
        return cls(desk.http, desk.mesh.url, token.token, token.caller, token.name)

    async def lease(self, limit=10, wait_seconds=0):
        answer = await self.post("/turns/lease", limit=limit, wait_seconds=wait_seconds)
        return [Turn(self, fields) for fields in answer["turns"]]

    async def next_turn(self):
        (turn,) = await self.lease(1, wait_seconds=20)
        return turn


async def turns_of(desk, key):
    """Each turn of a conversation as (kind, state), oldest first."""
    turns = await desk.admin.all(f"/conversations/{key}/turns", "turns")
    return [(turn["kind"], turn["state"]) for turn in reversed(turns)]
