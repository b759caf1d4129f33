"""The smallest client of each provider's API."""

import base64
from dataclasses import dataclass
from typing import Any

import aiohttp

from balcao_simulator import Redelivery
from tests.simulator.rig import FILE, PHONE, Rig

ENCODED = base64.b64encode(FILE).decode()


@dataclass
class Answer:
    status: int
    body: Any
    headers: Any


def at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value[int(key) if isinstance(value, list) else key]
    return value


class Caller:
    provider: str
    header, scheme = "Authorization", "Bearer "
    id_path: str

    def __init__(self, rig: Rig, **options: Any) -> None:
        self.rig, self.api_key, self.hooks = rig, "api-key", rig.receiver.hooks
        self.number = rig.simulator.add_number(
            self.provider, key="loja", api_key=self.api_key, webhook_secret="example-secret", **options
        )
        self.number.webhook_url = rig.receiver.url("hook")
        self.number.redelivery = Redelivery(retries=3, delay=0.01)
        self.conversation = ""

    @property
    def last(self) -> Any:
        return self.hooks[-1].event

    async def call(self, path: str, body: Any = None, *, headers: Any = None, data: Any = None) -> Answer:
        url = self.rig.simulator.url + path.removeprefix(self.rig.simulator.url)
        headers = {self.header: self.scheme + self.api_key} | (headers or {})
        verb = "GET" if body is None and data is None else "POST"
        async with self.rig.http.request(verb, url, json=body, data=data, headers=headers) as response:
            read = response.json if response.content_type == "application/json" else response.read
            return Answer(response.status, await read(), response.headers)

    async def text(self, text: str = "Olá", quoting: str = "") -> Answer:
        raise NotImplementedError

    async def document(self, *, link: str = "") -> Answer:
        raise NotImplementedError

    async def download(self) -> Answer:
        """The file of the latest webhook."""
        raise NotImplementedError


class Waha(Caller):
    provider, header, scheme, id_path = "waha", "X-Api-Key", "", "key.id"

    async def send(self, call: str, **fields: Any) -> Answer:
        return await self.call(f"/api/{call}", {"session": "loja", "chatId": f"{PHONE}@c.us"} | fields)

    async def text(self, text: str = "Olá", quoting: str = "") -> Answer:
        return await self.send("sendText", text=text, reply_to=quoting and f"false_{PHONE}@c.us_{quoting}")

    async def document(self, *, link: str = "") -> Answer:
        file = {"mimetype": "application/pdf", "filename": "nota.pdf"} | ({"url": link} if link else {"data": ENCODED})
        return await self.send("sendFile", file=file, caption="Segue")

    async def download(self) -> Answer:
        return await self.call(at(self.last, "payload.media.url"))


class Meta(Caller):
    provider, id_path = "meta", "messages.0.id"

    async def send(self, kind: str, part: Any, **fields: Any) -> Answer:
        body = {"messaging_product": "whatsapp", "to": PHONE, "type": kind, kind: part}
        return await self.call("/v25.0/loja/messages", body | fields)

    async def text(self, text: str = "Olá", quoting: str = "") -> Answer:
        return await self.send("text", {"body": text}, context={"message_id": quoting})

    async def upload(self, data: Any = FILE) -> str:
        form = aiohttp.FormData({"messaging_product": "whatsapp"})
        form.add_field("file", data, filename="upload", content_type="application/pdf")
        return (await self.call("/v25.0/loja/media", data=form)).body["id"]

    async def document(self, *, link: str = "") -> Answer:
        source = {"link": link} if link else {"id": await self.upload()}
        return await self.send("document", source | {"filename": "nota.pdf", "caption": "Segue"})

    async def download(self) -> Answer:
        message = at(self.last, "entry.0.changes.0.value.messages.0")
        located = await self.call(f"/v25.0/{message[message['type']]['id']}")
        return await self.call(located.body["url"]) if located.status == 200 else located


class Zernio(Caller):
    provider, id_path = "zernio", "data.messageId"

    async def send(self, key: str = "", **fields: Any) -> Answer:
        path = f"/v1/inbox/conversations/{self.conversation}/messages"
        return await self.call(path, {"accountId": "loja"} | fields, headers={"Idempotency-Key": key} if key else {})

    async def text(self, text: str = "Olá", quoting: str = "") -> Answer:
        return await self.send(message=text, replyTo=quoting)

    async def document(self, *, link: str = "") -> Answer:
        url = link or self.rig.receiver.url("file")
        return await self.send(message="Segue", attachmentUrl=url, attachmentType="file", attachmentName="nota.pdf")

    async def download(self) -> Answer:
        return await self.call(at(self.last, "message.attachments.0.url"))


class Evolution(Caller):
    provider, header, scheme, id_path = "evolution", "apikey", "", "key.id"

    async def text(self, text: str = "Olá", quoting: str = "") -> Answer:
        return await self.call(
            "/message/sendText/loja", {"number": PHONE, "text": text, "quoted": {"key": {"id": quoting}}}
        )

    async def document(self, *, link: str = "") -> Answer:
        file = {
            "mediatype": "document",
            "mimetype": "application/pdf",
            "fileName": "nota.pdf",
            "media": link or ENCODED,
        }
        return await self.call("/message/sendMedia/loja", {"number": PHONE, "caption": "Segue"} | file)

    async def download(self) -> Answer:
        answer = await self.call(
            "/chat/getBase64FromMediaMessage/loja", {"message": {"key": at(self.last, "data.key")}}
        )
        if answer.status == 201:
            answer.body = base64.b64decode(answer.body["base64"])
        return answer


CALLERS = {each.provider: each for each in (Waha, Meta, Zernio, Evolution)}


async def greeted(rig: Rig, provider: str, **options: Any) -> Any:
    caller = CALLERS[provider](rig, **options)
    await caller.number.customer_writes(PHONE, "Oi", message_id="FIRST")
    caller.conversation = caller.last.get("conversation", {}).get("id", "")
    caller.hooks.clear()
    return caller
