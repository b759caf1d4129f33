"""Why a message failed, for the attendant who wrote it. Error codes name no provider."""

import re

LANGUAGES = ("en", "pt", "es")

SENTENCES = {
    "ack_error": (
        "WhatsApp reported an error after accepting this message. It may have arrived anyway, "
        "so look at the conversation before sending it again.",
        "O WhatsApp informou um erro depois de aceitar esta mensagem. Ela pode ter chegado mesmo assim, "
        "então confira a conversa antes de enviar de novo.",
        "WhatsApp informó de un error después de aceptar este mensaje. Puede haber llegado igualmente, "
        "así que revisa la conversación antes de enviarlo otra vez.",
    ),
    "send_timeout": (
        "The channel did not accept this message in time, so it was not sent. Check the channel and send it again.",
        "O canal não aceitou esta mensagem a tempo, e ela não foi enviada. Verifique o canal e envie de novo.",
        "El canal no aceptó este mensaje a tiempo y no se envió. Revisa el canal y envíalo otra vez.",
    ),
    "outcome_unknown": (
        "The channel did not confirm this message. It may have arrived, "
        "so look at the conversation before sending it again.",
        "O canal não confirmou esta mensagem. Ela pode ter chegado, então confira a conversa antes de enviar de novo.",
        "El canal no confirmó este mensaje. Puede haber llegado, "
        "así que revisa la conversación antes de enviarlo otra vez.",
    ),
    "rejected": (
        "The channel refused this message, and it was not sent.",
        "O canal recusou esta mensagem, e ela não foi enviada.",
        "El canal rechazó este mensaje y no se envió.",
    ),
    "channel_unauthorized": (
        "The channel's key was refused, so this message was not sent. Ask an admin to update the key.",
        "A chave do canal foi recusada, e esta mensagem não foi enviada. Peça a um administrador para atualizá-la.",
        "Se rechazó la clave del canal y este mensaje no se envió. Pide a un administrador que la actualice.",
    ),
    "channel_restricted": (
        "WhatsApp has restricted this number, so this message was not sent. Tell an admin.",
        "O WhatsApp restringiu este número, e esta mensagem não foi enviada. Avise um administrador.",
        "WhatsApp restringió este número y este mensaje no se envió. Avisa a un administrador.",
    ),
    "channel_not_allowed": (
        "This server may not call the channel's address, so this message was not sent. Tell an admin.",
        "Este servidor não pode acessar o endereço do canal, e esta mensagem não foi enviada. Avise um administrador.",
        "Este servidor no puede acceder a la dirección del canal y este mensaje no se envió. Avisa a un administrador.",
    ),
}


def sentence(error_code: str | None, accept_language: str) -> str | None:
    """In the first of the caller's languages that we speak, or else in English."""
    if error_code is None:
        return None
    # Clients list their languages best first.
    wanted = re.findall(r"(?:^|,)\s*([a-z]+)", accept_language.lower())
    language = next((language for language in wanted if language in LANGUAGES), "en")
    return SENTENCES[error_code][LANGUAGES.index(language)]
