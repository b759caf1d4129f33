"""Every kind of notice: what it is about, who reads it, and what it tells them."""

from dataclasses import dataclass
from typing import Literal

from balcao_runtime.languages import Translated

Subject = Literal["channel", "conversation"]


@dataclass(frozen=True, kw_only=True)
class Kind:
    severity: Literal["info", "warning", "critical"]
    subject: Subject
    # The table's policy gives these their meaning.
    audience: Literal["managers", "managers_and_owner", "recipient"]
    title: Translated
    # For a reader who gets a link to the subject.
    next_step: Translated
    # For one who does not. It must say nothing about the subject.
    guidance: Translated


CATALOGUE = {
    "channel_disconnected": Kind(
        severity="critical",
        subject="channel",
        audience="managers",
        title=Translated("A channel disconnected", "Um canal foi desconectado", "Un canal se desconectó"),
        next_step=Translated(
            "Open the channel and, if it is still disconnected, connect the number again at its provider.",
            "Abra o canal e, se ele ainda estiver desconectado, conecte o número de novo no provedor.",
            "Abre el canal y, si sigue desconectado, vuelve a conectar el número en su proveedor.",
        ),
        guidance=Translated(
            "An admin should check the channels and connect again any that is disconnected.",
            "Um administrador deve conferir os canais e conectar de novo os que estiverem desconectados.",
            "Un administrador debe revisar los canales y volver a conectar los que estén desconectados.",
        ),
    ),
    "send_timeout": Kind(
        severity="critical",
        subject="conversation",
        audience="managers_and_owner",
        title=Translated("A message was not sent", "Uma mensagem não foi enviada", "Un mensaje no se envió"),
        next_step=Translated(
            "Check that the channel is connected, then open the conversation and send the message again.",
            "Confira se o canal está conectado, depois abra a conversa e envie a mensagem de novo.",
            "Comprueba que el canal esté conectado, luego abre la conversación y envía el mensaje otra vez.",
        ),
        guidance=Translated(
            "Check that the channels are connected, and look for failed messages in recent conversations.",
            "Confira se os canais estão conectados e procure mensagens com falha nas conversas recentes.",
            "Comprueba que los canales estén conectados y busca mensajes fallidos en las conversaciones recientes.",
        ),
    ),
    "routing_stalled": Kind(
        severity="warning",
        subject="conversation",
        audience="managers",
        title=Translated(
            "A customer is waiting and nobody is free",
            "Um cliente está esperando e ninguém está livre",
            "Un cliente está esperando y nadie está libre",
        ),
        next_step=Translated(
            "Open the conversation and claim or transfer it. Otherwise it goes to the next attendant who is free.",
            "Abra a conversa e assuma ou transfira. Senão, ela vai para o próximo atendente que ficar livre.",
            "Abre la conversación y tómala o transfiérela. Si no, irá al próximo agente que quede libre.",
        ),
        guidance=Translated(
            "Look at the queue, and at who is available and has room.",
            "Confira a fila e veja quem está disponível e tem vaga.",
            "Revisa la cola y quién está disponible y tiene cupo.",
        ),
    ),
    "ai_question": Kind(
        severity="info",
        subject="conversation",
        audience="managers_and_owner",
        title=Translated("The AI has a question", "A IA tem uma pergunta", "La IA tiene una pregunta"),
        next_step=Translated(
            "Open the conversation and answer the AI's note.",
            "Abra a conversa e responda à nota da IA.",
            "Abre la conversación y responde a la nota de la IA.",
        ),
        guidance=Translated(
            "Look for unanswered notes in the conversations that are with the AI.",
            "Procure notas sem resposta nas conversas que estão com a IA.",
            "Busca notas sin responder en las conversaciones que están con la IA.",
        ),
    ),
    "ai_draft": Kind(
        severity="info",
        subject="conversation",
        audience="managers_and_owner",
        title=Translated("The AI drafted a reply", "A IA sugeriu uma resposta", "La IA propuso una respuesta"),
        next_step=Translated(
            "Open the conversation, and approve or discard the draft.",
            "Abra a conversa e aprove ou descarte o rascunho.",
            "Abre la conversación y aprueba o descarta el borrador.",
        ),
        guidance=Translated(
            "Look for drafts that are waiting in recent conversations.",
            "Procure rascunhos pendentes nas conversas recentes.",
            "Busca borradores pendientes en las conversaciones recientes.",
        ),
    ),
    "conversation_transferred": Kind(
        severity="info",
        subject="conversation",
        audience="recipient",
        title=Translated(
            "A conversation was transferred to you",
            "Uma conversa foi transferida para você",
            "Te transfirieron una conversación",
        ),
        next_step=Translated(
            "Open the conversation and read its latest messages and notes.",
            "Abra a conversa e leia as últimas mensagens e notas.",
            "Abre la conversación y lee sus últimos mensajes y notas.",
        ),
        guidance=Translated(
            "Look through your conversations for any that is waiting for you.",
            "Veja se alguma das suas conversas está esperando por você.",
            "Revisa si alguna de tus conversaciones te está esperando.",
        ),
    ),
}
