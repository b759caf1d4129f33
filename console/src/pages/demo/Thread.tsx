import { Paperclip } from "lucide-preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { time } from "../../format";
import { words } from "../../i18n";
import type { Bubble } from "./api";

// prettier-ignore
const t = words({
  thread: ["The customer's messages", "As mensagens do cliente", "Los mensajes del cliente"],
  empty: ["Write to the shop. Only replies that really left Balcão show here.", "Escreva para a loja. Aqui só aparecem as respostas que saíram mesmo do Balcão.", "Escribe a la tienda. Aquí solo aparecen las respuestas que de verdad salieron de Balcão."],
  file: ["File", "Arquivo", "Archivo"],
  unread: ["unread", "não lida", "sin leer"],
});

export function Thread({ messages }: { messages: Bubble[] }) {
  const thread = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void thread.current?.scrollTo(0, thread.current.scrollHeight), [messages.at(-1)?.id]);
  return (
    <div ref={thread} class="demo-thread" role="log" aria-label={t("thread")} tabIndex={0}>
      {!messages.length && <p class="demo-hint">{t("empty")}</p>}
      {messages.map((one) => (
        <p key={one.id} class={`demo-bubble ${one.from_shop ? "shop" : ""}`}>
          {one.file && (
            <i>
              <Paperclip size={12} aria-hidden /> {t("file")}{" "}
            </i>
          )}
          {one.text}
          <small>
            {one.from_shop && !one.is_read && <b>{t("unread")} · </b>}
            {time(one.at)}
          </small>
        </p>
      ))}
    </div>
  );
}
