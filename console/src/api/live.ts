import { signal } from "@preact/signals";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { me, type Schemas } from "./client";

export type LiveEvent = Pick<Schemas["LiveEvent"], "id" | "type"> & Partial<Schemas["LiveEvent"]>;

// The server sends something every 15 seconds, so longer silence is a dead connection.
const SILENCE_MS = 40_000;
const LONGEST_WAIT_MS = 10_000;

export const connection = signal<"connecting" | "live" | "reconnecting">("connecting");

const listeners = new Set<(event: LiveEvent) => void>();

export function onEvent(listener: (event: LiveEvent) => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/**
 * Follows the feed while the tab is shown, and returns how to stop. Over HTTP/1.1 a browser has six connections for all
 * its tabs. Coming back starts with `stream.ready`, on which every query loads again.
 */
export function followWhileShown() {
  let stop = new AbortController();
  function update() {
    stop.abort();
    stop = new AbortController();
    if (!document.hidden) void follow(stop.signal);
  }
  update();
  document.addEventListener("visibilitychange", update);
  return () => {
    document.removeEventListener("visibilitychange", update);
    stop.abort();
  };
}

/** Not an EventSource, which must be told each event's name and hides why it failed. */
async function follow(stop: AbortSignal) {
  const cursor = { id: "" };
  for (let wait = 500; !stop.aborted; wait = Math.min(wait * 2, LONGEST_WAIT_MS)) {
    await read(cursor, stop).catch(() => undefined);
    if (connection.value === "live") wait = 500;
    connection.value = stop.aborted ? "connecting" : "reconnecting";
    await new Promise((resolve) => setTimeout(resolve, wait * (0.5 + Math.random())));
  }
}

async function read(cursor: { id: string }, stop: AbortSignal) {
  const silence = new AbortController();
  let timer = setTimeout(() => silence.abort(), SILENCE_MS);
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), SILENCE_MS);
  };
  try {
    const headers: HeadersInit = cursor.id ? { "Last-Event-ID": cursor.id } : {};
    const response = await fetch("/api/v1/events", { headers, signal: AbortSignal.any([stop, silence.signal]) });
    if (response.status === 401) me.value = null;
    if (!response.ok || !response.body) return;
    const parser = new EventSourceParserStream({ onComment: heard });
    const reader = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(parser).getReader();
    for (let next = await reader.read(); !next.done; next = await reader.read()) {
      heard();
      const event = JSON.parse(next.value.data) as LiveEvent;
      cursor.id = event.id;
      connection.value = "live";
      for (const listener of listeners) listener(event);
    }
  } finally {
    clearTimeout(timer);
  }
}
