"""Every route that the contracts declare, found from the descriptors so that a new one is covered at once."""

import random
import re
from urllib.parse import quote

import pytest
from google.api import annotations_pb2

from balcao_runtime.contracts import all_methods, enum_numbers, public_name
from balcao_runtime.ids import new_id
from balcao_runtime.rpc.validation import rules_of
from tests.gateway.wire import refusal
from tests.media.files import fetch, link_to, received
from tests.support.waiting import eventually

RULES = {method: method.GetOptions().Extensions[annotations_pb2.http] for _, method in all_methods()}
ROUTES = [
    pytest.param(verb.upper(), getattr(one, verb).removeprefix("/api/v1"), one.body, method, id=method.name)
    for method, rule in RULES.items()
    for one in (rule, *rule.additional_bindings)
    if (verb := one.WhichOneof("pattern"))
]
ODD = [
    *(None, True, 0, -1, 1.5, 2**31 - 1, 2**31, -(2**63), 10**30, 1e308, [], [None], [[]], {}, {"": {}}),
    *("", " ", "\0", "a\0b", "\ud800", "\u200b", "🌻" * 200, "x" * 3000, "%", "'", "\\", "a\r\nb", "٣", "ß@İ"),
    *("me", "null", "AAAA", "W10", "e30", "00000000-0000-0000-0000-000000000000", "http://[", "http://127.0.0.1:99999"),
    *("0001-01-01T00:00:00+23:59", "1900-01-01", "9999-12-31T23:59:59.999999Z", "2026-02-30"),
]
MIXTURES = 15
# The gateway fills these from the raw body and the headers.
RAW = {"balcao.common.v1.FileChunk", "balcao.common.v1.ByteRange"}


def is_raw(field):
    return field.message_type is not None and field.message_type.full_name in RAW


def plausible(field, known):
    """A value that passes, so that the odd one beside it gets as far as the handler."""
    if field.name in known:
        value = known[field.name]
    elif field.enum_type:
        value = next(iter(enum_numbers(field.enum_type)))
    elif field.message_type:
        value = None if field.message_type.file.package == "google.protobuf" else request_for(field.message_type, known)
    elif field.type == field.TYPE_STRING:
        rules = rules_of(field)
        value = new_id() if rules.id else "plausible" if rules.required else None
    else:
        value = True if field.type == field.TYPE_BOOL else 1
    return [value] if field.is_repeated and value is not None else value


def request_for(message, known):
    values = {public_name(field): plausible(field, known) for field in message.fields if not is_raw(field)}
    return {name: value for name, value in values.items() if value is not None}


def paths_in(message):
    for field in message.fields:
        if field.name != "update_mask" and not is_raw(field):
            yield (public_name(field),)
            if field.message_type and field.message_type.file.package != "google.protobuf" and not field.is_repeated:
                yield from ((public_name(field), *rest) for rest in paths_in(field.message_type))


def replaced(request, path, value):
    request = request if isinstance(request, dict) else {}
    return request | {path[0]: replaced(request.get(path[0]), path[1:], value) if path[1:] else value}


def in_url(value):
    return quote(str(value), safe="", errors="surrogatepass")


async def send(desk, verb, template, body, method, request):
    rest = dict(request)
    path = re.sub(r"{(\w+)}", lambda name: in_url(rest.pop(name[1])), template)
    if body and not method.client_streaming:
        return await desk.admin.request(verb, path, rest if body == "*" else rest[body])
    path += "?" + "&".join(f"{key}={in_url(value)}" for key, value in rest.items())
    if method.server_streaming:
        return await fetch(desk, f"/api/v1{path}", desk.admin, verb=verb)
    return await desk.admin.request(verb, path, data=b"title\nBolo" if body else None)


async def resources_for(desk, template, key):
    """The fields that point the route at something real."""
    match template.split("/")[1:]:
        case ["conversations"]:
            return {"channel_id": desk.channel["id"], "phone": desk.new_phone()}
        case ["conversations", _, "messages"]:
            return {"template": None}
        case ["team", _, *_]:
            return {"user_id": (await desk.member()).id}
        case ["tokens", _]:
            return {"id": (await desk.token("agent")).id}
        case ["channels", *_]:
            return {"id": desk.channel["id"]}
        case ["contacts", *_]:
            await desk.customer_writes()
            one, other = await desk.rows("ingest.contacts")
            return {"id": one["id"], "from_contact_id": other["id"], "phone": desk.new_phone()}
        case ["webhooks", *_]:
            return {"id": (await desk.rows("ingest.webhooks"))[0]["id"]}
        case ["messages", _, "resend"]:
            message = await desk.reply(key)
            await desk.number.send_receipt(message["external_id"], -1)
            return {"id": (await desk.wait_for_status(message, "failed"))["id"]}
        case ["messages", *_]:
            return {"id": (await received(desk))["id"]}
        case ["files", _]:
            return {"token": link_to(desk, (await received(desk))["media"]["id"]).rpartition("/")[2]}
        case ["pipelines" | "leads" as kind, *_]:
            pipeline = await desk.admin.post("/pipelines", name="Vendas", stages=[{"name": "Novo"}, {"name": "Pago"}])
            where = {"pipeline_id": pipeline["id"], "stage_id": pipeline["stages"][0]["id"]}
            if kind == "pipelines":
                return where | {"id": pipeline["id"]}
            lead = await desk.admin.post("/leads", title="Bolo", **where)
            return where | {"id": lead["id"], "lead_ids": lead["id"]}
        case ["notices", *_]:
            await desk.number.disconnect()
            return {"id": (await eventually(lambda: desk.admin.all("/notices", "notices")))[0]["id"]}
    return {}


@pytest.mark.parametrize(("verb", "template", "body", "method"), ROUTES)
async def test_a_declared_route_is_served_and_no_odd_value_gives_a_500(desk, verb, template, body, method):
    key, user = await desk.customer_writes(), desk.admin.id
    known = {"id": key, "conversation_id": key, "user_id": user, "to_user_id": user, "body": "Olá"}
    known |= {"email": "ana@example.com", "provider": "waha", "base_url": desk.simulator.url}
    known |= {"current_password": "plausible"} | await resources_for(desk, template, key)
    usual = request_for(method.input_type, known)
    first = await send(desk, verb, template, body, method, usual)
    assert first.status == 200 or first.error == (401, "invalid_credentials"), first

    rng, paths = random.Random(method.name), list(paths_in(method.input_type))
    # Hashing a password is slow by design, so those routes get a sample.
    slow = any("password" in path[-1] for path in paths)
    requests = [replaced(usual, path, value) for path in paths for value in rng.sample(ODD, 5 if slow else len(ODD))]
    for _ in range(MIXTURES if len(paths) > 1 else 0):
        one, other = rng.sample(paths, 2)
        requests.append(replaced(replaced(usual, one, rng.choice(ODD)), other, rng.choice(ODD)))
    for request in requests:
        answer = await send(desk, verb, template, body, method, request)
        assert answer.status == 200 or refusal(answer)[0] < 500, request
    await desk.idle()


async def test_every_route_but_logging_in_and_signed_links_needs_a_credential(desk):
    for verb, template, _, method in (route.values for route in ROUTES):
        answer = await desk.anonymous.request(verb, re.sub(r"{\w+}", new_id(), template))
        assert answer.status == {"CreateSession": 422, "DownloadLinkedMedia": 404}.get(method.name, 401), method.name
