import { signal, type Signal } from "@preact/signals";
import { api, data } from "../../api/client";
import { myId } from "../../api/session";
import { freshKey, type Message } from "./model";

/** What is in a conversation's composer. */
export interface Unsent {
  isNote: boolean;
  /** Kept apart, so that a note never leaves by a slip of the tab. */
  reply: string;
  note: string;
  file?: File;
  quoted?: Message;
  question?: Message;
  isSending?: boolean;
  error?: unknown;
  /** The send that failed. It may have been stored all the same, so repeating it must repeat its key. */
  attempt?: { content: string; key: string };
}

const composers = new Map<string, Signal<Unsent>>();
const uploaded = new WeakMap<File, string>();

export function unsent(conversationId: string) {
  const key = `${myId()} ${conversationId}`;
  const found = composers.get(key) ?? signal<Unsent>({ isNote: false, reply: "", note: "" });
  composers.set(key, found);
  return found;
}

export function edit(conversationId: string, change: Partial<Unsent>) {
  const state = unsent(conversationId);
  state.value = { ...state.value, error: undefined, ...change };
}

/** Quotes a message, or answers the AI's question. */
export function replyTo(conversationId: string, message: Message) {
  edit(conversationId, message.is_question ? { isNote: true, question: message } : { isNote: false, quoted: message });
}

async function upload(file: File) {
  const call = () =>
    api.POST("/api/v1/media", {
      params: { query: { filename: file.name } },
      headers: { "Content-Type": file.type || "application/octet-stream" },
      body: "",
      bodySerializer: () => file,
    });
  if (!uploaded.has(file)) uploaded.set(file, (await data(call())).id);
  return uploaded.get(file);
}

/** Empties the box at once, so that the next message can be typed, and puts the text back if the send fails. */
export async function send(conversation_id: string) {
  const state = unsent(conversation_id);
  const { isNote, file, quoted, question, isSending } = state.value;
  const box = isNote ? "note" : "reply";
  const text = state.value[box];
  if (isSending || !(text.trim() || (file && !isNote))) return false;
  const params = { path: { conversation_id } };
  let { attempt } = state.value;
  edit(conversation_id, { [box]: "", isSending: true });
  // What was chosen while this one was on its way is for the next.
  const unlessSent = <T>(now: T, sent: T) => (now === sent ? undefined : now);
  try {
    if (isNote) {
      const body = { body: text.trim(), answers_note_id: question?.id };
      await api.POST("/api/v1/conversations/{conversation_id}/notes", { params, body });
      edit(conversation_id, { isSending: false, question: unlessSent(state.value.question, question) });
    } else {
      const message = { body: text.trim(), media_id: file && (await upload(file)), quoted_message_id: quoted?.id };
      const content = JSON.stringify(message);
      if (attempt?.content !== content) attempt = { content, key: freshKey() };
      const body = { ...message, idempotency_key: attempt.key };
      await api.POST("/api/v1/conversations/{conversation_id}/messages", { params, body });
      edit(conversation_id, {
        isSending: false,
        file: unlessSent(state.value.file, file),
        quoted: unlessSent(state.value.quoted, quoted),
        attempt: undefined,
      });
    }
    return true;
  } catch (error) {
    const restored = [text, state.value[box]].filter(Boolean).join("\n");
    edit(conversation_id, { [box]: restored, isSending: false, attempt, error });
    return false;
  }
}
