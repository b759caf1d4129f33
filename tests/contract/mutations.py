"""Well-formed webhooks of every kind, and ways to spoil them."""

import copy
import json
import re
from unittest.mock import patch

from balcao_simulator import Delivery
from tests.contract.samples import KEYS, NAMES, load

ODD_VALUES = (
    None, True, False, 0, -1, 1.5, 2**31, 2**63, 10**30, 1e308, -1e308, "", " ", "0", "-1", "NaN", "1e999", "9" * 40,
    "@", "_", "__", "true__", "@c.us", "@lid", "%", "..", "٣٣٣٣٣٣", "\0", "\ud83d", "\u200b", "x" * 300, "🌻" * 256,
    "0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", [], [None], [[]], ["x"], [{}], {}, {"": {}}, {"id": []},
)  # fmt: skip

_MESSAGE_ID = re.compile(r"(wamid\.|3A5C|2A7D)")


async def corpus(simulator, provider):
    """The provider's samples, and what the simulator posts for each thing that can happen."""
    bodies = [load(name, simulator.url) for name in NAMES if name.startswith(f"{provider}/")]

    async def keep(body, **_):
        bodies.append(body)
        return Delivery(200, b"")

    for engine in ("NOWEB", "WEBJS", "GOWS") if provider == "waha" else ("NOWEB",):
        number = simulator.add_number(provider, key=KEYS[provider], api_key=engine, webhook_secret="", engine=engine)
        with patch.object(number, "post", keep):
            await _do_everything(number, "5511995550102")
    return [json.loads(body) for body in bodies]


async def _do_everything(number, phone):
    typed = (await number.business_types(phone, "Bom dia", lid="100000000000102", bsuid="BR.102")).message_id
    text = (await number.customer_writes(phone, "Olá", name="Otávio", quoting=typed)).message_id
    await number.customer_sends_media(phone, "document", b"%PDF", "application/pdf", filename="a.pdf", caption="Veja")
    await number.customer_sends_location(phone, -23.5, -46.6, place="Portaria", address="Rua das Flores, 1")
    await number.customer_sends_contacts(phone, ("Lia", "5511995550104"), ("Caio", "5511995550105"))
    await number.customer_taps(phone, "De manhã")
    await number.customer_reacts(phone, typed, "🌻")
    await number.customer_edits(phone, text, "Oi")
    await number.customer_deletes(phone, text)
    await number.send_receipt(typed, -1)
    await number.disconnect()


def encoded(payload, serial=""):
    """With a serial, its messages are new ones and are not dropped as repeats."""
    return _MESSAGE_ID.sub(rf"\g<1>{serial}", json.dumps(payload)).encode()


def places(value, path=()):
    """The path and value of everything inside."""
    for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield (*path, step), inner
        if isinstance(inner, dict | list):
            yield from places(inner, (*path, step))


def _holder(payload, path):
    for step in path[:-1]:
        payload = payload[step]
    return payload


def mutated(payload, rng):
    """With up to three values removed, replaced, wrapped or swapped for others of the payload."""
    payload = copy.deepcopy(payload)
    for _ in range(rng.randint(1, 3)):
        if not (everywhere := list(places(payload))):
            break
        path, value = rng.choice(everywhere)
        holder, roll = _holder(payload, path), rng.random()
        if roll < 0.15:
            del holder[path[-1]]
        else:
            choices = ODD_VALUES if roll < 0.8 else ([value, value], rng.choice(everywhere)[1])
            holder[path[-1]] = copy.deepcopy(rng.choice(choices))
    return payload


def soiled_everywhere(value, dirt):
    if isinstance(value, dict):
        return {key + dirt: soiled_everywhere(inner, dirt) for key, inner in value.items()}
    if isinstance(value, list):
        return [soiled_everywhere(inner, dirt) for inner in value]
    return value + dirt if isinstance(value, str) else value


def soiled_in_turn(payloads, dirt):
    """One payload for each key and each string that an event can have."""
    seen = set()
    for payload in payloads:
        for path, value in places(payload):
            if (payload.get("event"), path) in seen:
                continue
            if isinstance(value, str):
                _holder(soiled := copy.deepcopy(payload), path)[path[-1]] += dirt
                yield soiled
            if isinstance(path[-1], str) and (None, path) not in seen:
                holder = _holder(soiled := copy.deepcopy(payload), path)
                holder[path[-1] + dirt] = holder.pop(path[-1])
                yield soiled
            # A null here may be a string in the next payload.
            if value is not None:
                seen |= {(payload.get("event"), path), (None, path)}
