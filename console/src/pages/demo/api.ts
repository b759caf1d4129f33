/** The demo's own routes, which the OpenAPI document leaves out. */
import { signal } from "@preact/signals";
import type { Client } from "openapi-fetch";
import { api, data } from "../../api/client";

export type Receipt = "sent" | "delivered" | "duplicate" | "error";

export interface Bubble {
  id: string;
  text: string;
  /** The kind of file that it is the caption of. */
  file: string | null;
  from_shop: boolean;
  at: string;
  is_read: boolean;
}

export interface Phone {
  name: string;
  phone: string;
  messages: Bubble[];
}

type Json<T> = { content: { "application/json": T } };
type Get<Answer> = { get: { responses: { 200: Json<Answer> } } };
type Post<Body> = { post: { requestBody: Json<Body>; responses: { 200: Json<Phone> } } };

export const demoApi = api as unknown as Client<{
  "/api/demo/access": Get<{ allowed: boolean }>;
  "/api/demo/phone": Get<Phone>;
  "/api/demo/customers": Post<object>;
  "/api/demo/messages": Post<{ text: string }>;
  "/api/demo/read": Post<object>;
  "/api/demo/receipts": Post<{ message_id: string; receipt: Receipt }>;
}>;

/** A demo's gateway says so in a header of `GET /me`, so that no other is ever asked. */
export const isDemo = signal(false);
api.use({ onResponse: ({ response }) => void (response.headers.has("Balcao-Demo") && (isDemo.value = true)) });

/** The desk's side of the phone's conversation, if the reader may see it. */
export async function deskView(phone: string) {
  const [conversation] = (await data(api.GET("/api/v1/conversations", { params: { query: { q: phone } } })))
    .conversations;
  if (!conversation) return null;
  const params = { path: { conversation_id: conversation.id } };
  const { messages } = await data(api.GET("/api/v1/conversations/{conversation_id}/messages", { params }));
  return { id: conversation.id, messages };
}
