"""`balcao org create`. What it does beside a `balcao up` is in test_up.py."""

import asyncio
import json

import pytest

from balcao_cli.postgres import Cluster
from tests.cli.commands import org_create
from tests.support.desk import Client


async def test_two_at_once_on_a_new_folder_get_different_slugs_and_leave_nothing_running(tmp_path):
    results = await asyncio.gather(org_create("--data-dir", tmp_path), org_create("--data-dir", tmp_path))
    made = [json.loads(result.output) for result in results]
    assert [list(one) for one in made] == [["organization_id", "slug", "user_id", "token"]] * 2
    assert {one["slug"] for one in made} == {"padaria-sao-joao", "padaria-sao-joao-2"}
    assert not Cluster(tmp_path / "postgres", superuser_password="").is_running()


async def test_the_admin_logs_in_with_the_password_from_the_environment(mesh, http):
    result = await org_create(DATABASE_URL=mesh.database.owner_url, ADMIN_PASSWORD="pão de queijo")
    made = json.loads(result.output)
    login = {"organization": made["slug"], "email": "dona@example.com", "password": "pão de queijo"}
    assert (await Client(http, mesh.url).post("/sessions", **login))["user_id"] == made["user_id"]


@pytest.mark.parametrize(
    ("given", "explanation"),
    [
        ({"name": " \u200b"}, "name must have between 1 and 200 characters"),
        ({"name": "Recusada", "email": "dona.example.com"}, "email"),
        ({"name": "Recusada", "ADMIN_PASSWORD": "curta"}, "password must have at least 8 characters"),
    ],
)
async def test_bad_input_is_explained_and_creates_nothing(mesh, given, explanation):
    count = "SELECT count(*) FROM directory.organizations"
    before = await mesh.database.value(count)
    assert explanation in (await org_create(DATABASE_URL=mesh.database.owner_url, **given)).refusal
    assert await mesh.database.value(count) == before
