import "./drawer.css";
import { CheckCheck, SendHorizontal, UserPlus, X } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { data } from "../../api/client";
import { useAct, usePolling, useQuery } from "../../api/hooks";
import { phone as phoneNumber } from "../../format";
import { common, words } from "../../i18n";
import { Button } from "../../ui/controls";
import { Avatar, Loaded } from "../../ui/display";
import { demoApi, deskView, type Phone } from "./api";
import { Receipts } from "./Receipts";
import { Thread } from "./Thread";

// prettier-ignore
const t = words({
  title: ["The customer's phone", "O celular do cliente", "El teléfono del cliente"],
  fresh: ["Start as a new customer", "Começar como novo cliente", "Empezar como cliente nuevo"],
  tip: ["Ask a question and the AI answers in a few seconds. Ask another and claim the conversation first: its answer never arrives.", "Faça uma pergunta e a IA responde em alguns segundos. Faça outra e assuma a conversa antes: a resposta dela nunca chega.", "Haz una pregunta y la IA responde en unos segundos. Haz otra y toma antes la conversación: su respuesta nunca llega."],
  you: ["You are {name}", "Você é {name}", "Eres {name}"],
  inbox: ["Open in the inbox", "Abrir em Conversas", "Abrir en la bandeja"],
  message: ["Message as the customer", "Mensagem do cliente", "Mensaje del cliente"],
  send: ["Send as the customer", "Enviar como cliente", "Enviar como cliente"],
  read: ["Mark as read", "Marcar como lida", "Marcar como leído"],
});
// The example agent speaks Portuguese. It answers the first two, and the last is a handoff keyword.
const QUESTIONS = ["Quanto é o frete?", "Aceitam Pix?", "Quero falar com um atendente"];
// The phone is outside the desk, so no live event says that a reply has reached it.
const POLL_MS = 1000;

export function Drawer({ onClose }: { onClose: () => void }) {
  const drawer = useRef<HTMLElement>(null);
  const phone = useQuery(() => data(demoApi.GET("/api/demo/phone")), []);
  const { run } = useAct();
  usePolling(phone, POLL_MS);
  useEffect(() => drawer.current?.focus(), []);
  const act = (call: () => Promise<unknown>) => run(call).finally(phone.reload);
  return (
    <aside
      ref={drawer}
      class="demo-drawer"
      tabIndex={-1}
      aria-label={t("title")}
      onKeyDown={(event) => event.key === "Escape" && onClose()}
    >
      <header class="row tight">
        <h2 class="grow">{t("title")}</h2>
        <Button
          kind="quiet"
          icon={UserPlus}
          label={t("fresh")}
          onClick={() => act(() => demoApi.POST("/api/demo/customers", { body: {} }))}
        />
        <Button kind="quiet" icon={X} label={common("close")} onClick={onClose} />
      </header>
      <p class="muted">{t("tip")}</p>
      <Loaded query={phone}>{(one) => <Customer key={one.phone} phone={one} act={act} onClose={onClose} />}</Loaded>
    </aside>
  );
}

function Customer(props: {
  phone: Phone;
  act: (call: () => Promise<unknown>) => Promise<boolean>;
  onClose: () => void;
}) {
  const { phone, act } = props;
  const [text, setText] = useState("");
  const desk = useQuery(
    () => deskView(phone.phone),
    [],
    (event): boolean =>
      /^(message|conversation)\./.test(event.type) && (!desk.data || event.conversation_id === desk.data.id),
  );
  const reply = phone.messages.findLast((one) => one.from_shop);
  const write = (text: string) => act(() => demoApi.POST("/api/demo/messages", { body: { text } }));
  async function send(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    setText("");
    if (!(await write(text))) setText((typed) => typed || text);
  }
  return (
    <>
      <div class="demo-phone">
        <header class="row tight">
          <Avatar name="Loja Girassol" />
          <div class="grow">
            <strong>Loja Girassol</strong>
            <p class="clip" title={phoneNumber(phone.phone)}>
              {t("you", { name: phone.name })}
            </p>
          </div>
        </header>
        <Thread messages={phone.messages} />
        <div class="demo-chips">
          {reply && !reply.is_read && (
            <button type="button" class="read" onClick={() => act(() => demoApi.POST("/api/demo/read", { body: {} }))}>
              <CheckCheck size={14} aria-hidden /> {t("read")}
            </button>
          )}
          {QUESTIONS.map((question) => (
            <button key={question} type="button" lang="pt" onClick={() => write(question)}>
              {question}
            </button>
          ))}
        </div>
        <form class="row tight" onSubmit={send}>
          <input
            value={text}
            aria-label={t("message")}
            placeholder={t("message")}
            maxLength={1000}
            onInput={(event) => setText(event.currentTarget.value)}
          />
          <Button type="submit" kind="primary" icon={SendHorizontal} label={t("send")} />
        </form>
      </div>
      {desk.data && (
        <a
          href={`/app/inbox/${desk.data.id}`}
          onClick={() => matchMedia("(width <= 1200px)").matches && props.onClose()}
        >
          {t("inbox")}
        </a>
      )}
      {reply && (
        <Receipts
          key={reply.id}
          reply={reply}
          stored={desk.data?.messages.find((one) => one.external_id === reply.id)}
        />
      )}
    </>
  );
}
