"""What the desk sends reaches the customer the same through every provider."""

import random

from tests.contract.chats import on, pick
from tests.media.files import upload


@on()
async def test_a_reply_reaches_the_customer_once_and_gains_the_providers_id(chat):
    await chat.open()
    reply = await chat.send("Temos, sim! 👨‍👩‍👧")
    (sent,) = chat.number.sent
    assert (sent.phone, sent.text, sent.id) == (chat.phone, "Temos, sim! 👨‍👩‍👧", reply["external_id"])
    assert pick(reply, "sent_via", "sent_by_user_id") == ("user", chat.admin.id)


@on()
async def test_each_kind_of_file_leaves_with_the_same_bytes(chat):
    files = {
        "image": ("image/jpeg", "Veja"),
        "audio": ("audio/ogg", ""),
        "video": ("video/mp4", "Veja"),
        "document": ("application/pdf", "Segue"),
    }
    await chat.open()
    for kind, (mime_type, caption) in files.items():
        data = random.Random(kind).randbytes(100_001)
        media = (await upload(chat.admin, data, mime_type, filename="orçamento.pdf")).json
        reply = await chat.send(caption, media_id=media["id"])
        sent = chat.number.sent[-1]
        assert (sent.id, sent.kind, sent.text) == (reply["external_id"], kind, caption)
        assert sent.data == data
        assert sent.mime_type.partition(";")[0] == mime_type
    assert [sent.filename for sent in chat.number.sent][3:] == ["orçamento.pdf"]


@on()
async def test_a_text_over_the_providers_limit_leaves_as_bubbles_in_order_and_loses_no_word(chat):
    limit = chat.number.capabilities.text_limit
    words = [f"flor{n:05}" for n in range(limit // 4)]
    await chat.open()
    bubbles = await chat.submit(body=" ".join(words))
    await chat.desk.wait_for_status(bubbles[-1], "sent")
    assert len(bubbles) == 3
    assert chat.copies() == [bubble["body"] for bubble in bubbles]
    assert " ".join(chat.copies()).split() == words


@on()
async def test_the_business_writes_first_and_the_answer_from_the_older_number_joins_that_conversation(chat):
    chat.phone = chat.number.known_without_nine("5531995550101")
    await chat.start("+55 31 99555-0101")
    started = chat.key
    if chat.number.capabilities.has_window:
        await chat.send(template={"name": "retomar_conversa", "language": "pt_BR"})
    else:
        await chat.send("Olá! Podemos continuar o seu atendimento?")
    await chat.open("Podemos")
    await chat.send("Ótimo")
    assert await chat.bodies() == ["Olá! Podemos continuar o seu atendimento?", "Podemos", "Ótimo"]
    assert (chat.key, len(await chat.contacts())) == (started, 1)
    assert [sent.phone for sent in chat.number.sent] == [chat.phone] * 2


@on()
async def test_writing_first_to_a_phone_that_is_not_on_whatsapp_fails_and_says_so(chat):
    chat.number.not_on_whatsapp(chat.phone)
    await chat.start(f"+{chat.phone}")
    template = {"template": {"name": "retomar_conversa", "language": "pt_BR"}}
    failed = await chat.send(until="failed", **template if chat.number.capabilities.has_window else {"body": "Olá"})
    assert (failed["error_code"], chat.copies()) == ("not_on_whatsapp", [])
