"""The compose file's processes without containers. Each replica has a loopback address, so ports stay as written."""

import asyncio
import contextlib
import functools
import os
import random
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from balcao_cli.mesh import PROCESSES
from balcao_cli.postgres.account import Account
from balcao_cli.postgres.binaries import find_binaries
from tests.deploy.manifests import DEPLOY, compose_services, generate_secrets
from tests.support.monitor import Monitor
from tests.support.waiting import eventually

# The image's PATH starts with its own environment too.
_PROGRAMS = Path(sys.executable).parent


class Stack:
    def __init__(self, superuser_url, folder):
        self._superuser_url = superuser_url
        self._folder = folder
        self.log = folder / "stack.log"
        chosen = {"REPLICAS": "2", "GATEWAY_REPLICAS": "2", "PROVIDER_HOSTS": "127.0.0.1", "DRAIN_SECONDS": "0"}
        self.services = compose_services(generate_secrets(folder / ".env") | chosen)
        # Random, so that two suites can run on one machine.
        network = f"127.{random.SystemRandom().randrange(1, 255)}.{random.SystemRandom().randrange(255)}"
        hosts = (f"{network}.{number}" for number in range(1, 255))
        self.hosts = {
            name: [next(hosts) for _ in range(int(self.services[name]["deploy"]["replicas"]))] for name in PROCESSES
        }
        self.replicas = [(name, host) for name in PROCESSES for host in self.hosts[name]]

    def environment(self, name, host=None):
        """The file's variables, with what Docker's network and volumes would do put in by hand."""
        service, variables = self.services[name], {}
        for key, value in service["environment"].items():
            value = value.replace("0.0.0.0:", f"{host}:")
            value = value.replace("@postgres:5432/", f"@127.0.0.1:{urlsplit(self._superuser_url).port}/")
            if key.endswith("_ADDRESS"):
                called, port = value.split(":")
                value = ",".join(f"{replica}:{port}" for replica in self.hosts[called])
            for volume, path in (mount.split(":")[:2] for mount in service.get("volumes", [])):
                value = value.replace(path, str(self._folder / volume))
            variables[key] = value
        return {key: value for key, value in os.environ.items() if not key.startswith("BALCAO_")} | variables

    def monitor(self, name, host):
        return Monitor(self.environment(name, host)["BALCAO_MONITOR_LISTEN"])

    async def run(self, name, *arguments):
        """As `docker compose run`. Returns what the command printed."""
        command = [_PROGRAMS / "balcao", *(arguments or self.services[name]["command"])]
        return await _output(command, self.environment(name))

    async def is_healthy(self, name, host):
        kind, program, *arguments = self.services[name]["healthcheck"]["test"]
        assert kind == "CMD"
        check = await asyncio.create_subprocess_exec(
            _PROGRAMS / program, *arguments, env=self.environment(name, host), stderr=asyncio.subprocess.DEVNULL
        )
        return await check.wait() == 0

    @contextlib.asynccontextmanager
    async def up(self):
        try:
            socket.create_server((self.replicas[0][1], 0)).close()
        except OSError:
            pytest.skip("this system has only one loopback address")
        await self._create_database()
        await self.run("migrate")
        async with contextlib.AsyncExitStack() as stack:
            log = stack.enter_context(self.log.open("ab"))
            processes = []
            stack.push_async_callback(_stop, processes)
            for name, host in self.replicas:
                process = await asyncio.create_subprocess_exec(
                    _PROGRAMS / "balcao",
                    *self.services[name]["command"],
                    # Or a test run that is killed would leave them behind.
                    env=self.environment(name, host) | {"BALCAO_EXIT_WITH_PARENT": "true"},
                    stdin=asyncio.subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
                processes.append(process)
            for process, replica in zip(processes, self.replicas, strict=True):
                await eventually(functools.partial(self._has_started, process, *replica), seconds=90)
            yield self

    async def _has_started(self, process, name, host):
        if process.returncode is not None:
            raise RuntimeError(f"{name} ended:\n{self.log.read_text()}")
        # A health check is a process, too dear to poll with.
        return await self.monitor(name, host).is_ready() and await self.is_healthy(name, host)

    async def _create_database(self):
        """As the Postgres image does on its first start."""
        postgres = self.services["postgres"]
        (script,) = (mount.split(":")[0] for mount in postgres["volumes"] if "docker-entrypoint-initdb.d" in mount)
        psql = find_binaries(Account.choose()) / "psql"
        if not psql.exists():
            pytest.skip("this Postgres came without psql")
        command = [psql, "--no-psqlrc", "--set=ON_ERROR_STOP=1", f"--file={DEPLOY / script}", self._superuser_url]
        await _output(command, os.environ | postgres["environment"])


async def _output(command, environment):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, env=environment, stdout=pipe, stderr=pipe)
    printed, errors = await process.communicate()
    assert process.returncode == 0, (printed + errors).decode()
    return printed.decode()


async def _stop(processes):
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    for process in processes:
        await process.wait()
        process.stdin.close()
