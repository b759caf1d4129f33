"""The `balcao` command, run as an operator runs it."""

import asyncio
import contextlib
import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from balcao_cli.ports import free_port
from balcao_cli.postgres import Cluster
from tests.support.waiting import eventually

BALCAO = (sys.executable, "-m", "balcao")


def environment(settings):
    """`settings` go by their names after `BALCAO_`. The developer's own are left out, but for their Postgres."""
    inherited = {name: value for name, value in os.environ.items() if not re.match("BALCAO_(?!POSTGRES_BIN)", name)}
    return inherited | {f"BALCAO_{name}": value for name, value in settings.items()}


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def output(self):
        assert self.status == 0, self.err
        return self.out

    @property
    def refusal(self):
        """The sentence of a command that failed for a reason the operator can fix."""
        assert (self.status, self.out) == (1, ""), self
        assert self.err.startswith("balcao: "), self.err
        return self.err


async def balcao(*arguments, **settings):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *BALCAO, *map(str, arguments), env=environment(settings), stdout=pipe, stderr=pipe
    )
    try:
        out, err = await asyncio.wait_for(process.communicate(), 60)
    finally:
        await _end(process)
    return Result(process.returncode, out.decode(), err.decode())


async def org_create(*options, name="Padaria São João", email="dona@example.com", **settings):
    return await balcao("org", "create", "--name", name, "--admin-email", email, "--json", *options, **settings)


def is_alive(pid):
    """A zombie counts as dead: in a container, nobody may be there to collect an orphan."""
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return True


async def all_dead(pids):
    async def none_alive():
        return not any(map(is_alive, pids))

    return await eventually(none_alive)


class Up:
    """A `balcao up` on one folder and port, which can be started again."""

    def __init__(self, folder, *options, **settings):
        self.data = folder / "data folder"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.postgres = Cluster(self.data / "postgres", superuser_password="")
        self.process = None
        self._log = folder / "up.log"
        self._command = (*BALCAO, "up", "--data-dir", self.data, "--port", str(self.port), *options)
        self._environment = environment(settings)

    async def __aenter__(self):
        return self

    async def __aexit__(self, *error):
        if self.process:
            await _end(self.process)
        await asyncio.to_thread(self.postgres.stop)

    async def start(self, until="Add an organization"):
        with self._log.open("wb") as log:
            self.process = await asyncio.create_subprocess_exec(
                *self._command, env=self._environment, stdout=log, stderr=log
            )

        async def said_or_ended():
            return until in self.output or self.process.returncode is not None

        await eventually(said_or_ended, seconds=90)
        assert until in self.output

    async def stop(self, signal):
        """Return the exit status."""
        self.process.send_signal(signal)
        return await asyncio.wait_for(self.process.wait(), 60)

    @property
    def output(self):
        return self._log.read_text("utf-8", "replace")

    @property
    def children(self):
        """Pids by process name."""
        processes = json.loads((self.data / "mesh.json").read_text())["processes"]
        return {name: process["pid"] for name, process in processes.items()}

    @property
    def postgres_pid(self):
        return int((self.data / "postgres/data/postmaster.pid").read_text().split()[0])


async def _end(process):
    if process.returncode is None:
        process.terminate()
        await process.wait()
