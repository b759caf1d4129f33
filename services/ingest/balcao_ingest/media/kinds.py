"""Which kind of WhatsApp message carries a file."""

from balcao_ingest.providers.facts import MediaKind

# What WhatsApp shows in the chat. Anything else travels as a document.
_KINDS: dict[str, MediaKind] = {
    "image/jpeg": "image",
    "image/png": "image",
    "video/mp4": "video",
    "video/3gpp": "video",
    "audio/aac": "audio",
    "audio/amr": "audio",
    "audio/mp4": "audio",
    "audio/mpeg": "audio",
    "audio/ogg": "audio",
}


def kind_of(mime_type: str) -> MediaKind:
    return _KINDS.get(mime_type.partition(";")[0].strip().lower(), "document")
