"""`POST /media`."""

import io
import random
from datetime import timedelta

import aiohttp

from tests.gateway.wire import begun, read_answer, refusal
from tests.media.files import PHOTO, download, sent, stored_files, upload
from tests.support.waiting import eventually

LIMIT = 64 << 20
MEGABYTE = bytes(1 << 20)


async def nothing_is_kept(desk):
    return (await desk.rows("ingest.media"), stored_files(desk)) == ([], [])


async def test_an_upload_is_kept_a_day_for_its_uploader(desk):
    ana = await desk.member()
    media = (await upload(ana, PHOTO, "Audio/Ogg; codecs=opus", filename="áudio 1.ogg")).json
    described = [media[key] for key in ("state", "mime_type", "filename", "size_bytes")]
    assert described == ["stored", "audio/ogg; codecs=opus", "áudio 1.ogg", len(PHOTO)]
    (row,) = await desk.rows("ingest.media")
    assert (row["id"], row["uploaded_by"]) == (media["id"], ana.id)
    assert row["expires_at"] - row["created_at"] == timedelta(days=1)
    assert [file.read_bytes() for file in stored_files(desk)] == [PHOTO]


async def test_a_file_of_many_chunks_comes_back_the_same(desk):
    data = random.Random(2).randbytes(11 << 20)
    assert (await download(desk, await sent(desk, io.BytesIO(data), "application/zip"))).data == data


async def test_a_type_that_is_none_is_kept_as_unknown(desk):
    assert (await upload(desk.admin, PHOTO, "a photo")).json["mime_type"] == "application/octet-stream"


async def test_a_refused_upload_says_why_and_leaves_nothing(desk):
    form = aiohttp.FormData()
    form.add_field("file", PHOTO, filename="foto.jpg")
    assert refusal(await upload(await desk.member("viewer"))) == (403, "forbidden")
    assert refusal(await upload(desk.admin, b"")) == (422, "empty_file")
    assert refusal(await desk.admin.request("POST", "/media", data=form)) == (422, "form_body")
    assert (await upload(desk.admin, filename="x" * 201)).field == "filename"
    assert (await upload(desk.admin, name="foto.jpg")).field == "name"
    assert await nothing_is_kept(desk)


async def test_a_refusal_is_not_lost_among_the_chunks_that_follow_it(desk):
    viewer = await desk.member("viewer")
    assert {(await upload(viewer, io.BytesIO(MEGABYTE * 2))).status for _ in range(30)} == {403}


async def test_a_file_declared_too_large_is_refused_before_it_is_sent(desk):
    async with begun(desk, "POST /media", f"Content-Length: {LIMIT + 1}") as (reader, _):
        answer = await read_answer(reader)
    assert refusal(answer) == (413, "too_large")
    assert answer.json["error"]["details"] == {"limit_bytes": str(LIMIT)}
    assert await nothing_is_kept(desk)


async def test_a_file_of_undeclared_size_is_refused_once_it_passes_the_limit_and_leaves_nothing(desk):
    async with begun(desk, "POST /media", "Transfer-Encoding: chunked") as (reader, writer):
        for chunk in [*[MEGABYTE] * (LIMIT // len(MEGABYTE)), b"!"]:
            writer.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            await writer.drain()
        assert refusal(await read_answer(reader)) == (413, "too_large")
    assert await nothing_is_kept(desk)


async def test_a_file_reaches_the_store_while_it_arrives_and_goes_if_its_sender_hangs_up(desk):
    async def partly_written():
        return stored_files(desk)

    async with begun(desk, "POST /media", f"Content-Length: {LIMIT}") as (_, writer):
        writer.write(MEGABYTE * 6)
        await eventually(partly_written)
    await eventually(lambda: nothing_is_kept(desk))
