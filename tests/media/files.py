"""Steps with files."""

import json
import random
from dataclasses import dataclass
from typing import Any

from pydantic import SecretStr

from balcao_ingest.media.store import MediaSettings, MediaStore
from tests.support.desk import Answer
from tests.support.waiting import eventually

PHOTO = random.Random(1).randbytes(3000)


@dataclass
class Served(Answer):
    data: Any = None


def stored_files(desk):
    """Drafts too."""
    return [path for path in (desk.mesh.media_folder / desk.id).rglob("*") if path.is_file()]


def store_of(mesh):
    variables = mesh.environment("ingest")
    settings = MediaSettings(media_url=variables["BALCAO_MEDIA_URL"], public_url=variables["BALCAO_PUBLIC_URL"])
    return MediaStore(settings, [SecretStr(variables["BALCAO_ENCRYPTION_KEYS"])])


def link_to(desk, media_id):
    return store_of(desk.mesh).public_link(desk.id, media_id).removeprefix(desk.mesh.url)


async def upload(member, data=PHOTO, mime_type="image/jpeg", **params):
    return await member.request("POST", "/media", data=data, headers={"Content-Type": mime_type}, params=params)


async def fetch(desk, path, member=None, *, verb="GET", **headers):
    headers |= {"Authorization": f"Bearer {member.token}"} if member else {}
    async with desk.http.request(verb, desk.mesh.url + path, headers=headers) as response:
        data = await response.read()
        return Served(response.status, {} if response.ok else json.loads(data), response.headers, data)


async def download(desk, message, member=None, **options):
    return await fetch(desk, f"/api/v1/messages/{message['id']}/media", member or desk.admin, **options)


async def announced(desk, data=PHOTO, mime_type="image/jpeg", *, number=None, phone=None, **details):
    """A customer's message with a file, which may not have been fetched yet."""
    kind = "image" if mime_type == "image/jpeg" else "document"
    number = number or desk.number
    delivery = await number.customer_sends_media(phone or desk.new_phone(), kind, data, mime_type, **details)
    assert delivery.status == 200, delivery
    await desk.idle()
    (row,) = [row for row in await desk.rows("ingest.messages") if row["external_id"] == delivery.message_id]
    return await desk.admin.get(f"/messages/{row['id']}")


async def settled(desk, message):
    async def no_longer_pending():
        current = await desk.admin.get(f"/messages/{message['id']}")
        return current["media"]["state"] != "pending" and current

    return await eventually(no_longer_pending)


async def received(desk, *file, **details):
    return await settled(desk, await announced(desk, *file, **details))


async def sent(desk, *file, **params):
    """A reply with an uploaded file."""
    media = (await upload(desk.admin, *file, **params)).json
    key = await desk.customer_writes()
    return (await desk.admin.post(f"/conversations/{key}/messages", media_id=media["id"]))["messages"][0]
