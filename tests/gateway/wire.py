"""Requests written by hand, for what a client library would not leave half sent."""

import asyncio
import contextlib
import json

from tests.support.desk import Answer


@contextlib.asynccontextmanager
async def begun(desk, route, *headers, address=None):
    """Send the head of an admin's request, and yield the connection's reader and writer."""
    verb, path = route.split()
    reader, writer = await asyncio.open_connection(*(address or desk.mesh.addresses["gateway"]).split(":"))
    lines = [f"{verb} /api/v1{path} HTTP/1.1", "Host: localhost", f"Authorization: Bearer {desk.admin.token}", *headers]
    writer.write("\r\n".join([*lines, "", ""]).encode())
    try:
        yield reader, writer
    finally:
        writer.close()


async def read_answer(reader):
    first, *lines = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 20)).decode().strip().split("\r\n")
    headers = dict(line.lower().split(": ", 1) for line in lines)
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Answer(int(first.split()[1]), json.loads(body) if body else None, headers)


def refusal(answer):
    """The status and code of an answer that has the one shape of errors."""
    assert list(answer.json) == ["error"], answer
    error = answer.json["error"]
    assert {key: type(value) for key, value in error.items()} == {
        "code": str,
        "message": str,
        "details": dict,
        "request_id": str,
    }
    assert error["message"].endswith(".")
    assert error["request_id"] == answer.headers["x-request-id"] != ""
    assert answer.headers["content-type"] == "application/json"
    return answer.error
