import { useState } from "preact/hooks";
import { api, data, type Schemas } from "../../api/client";
import { useAct } from "../../api/hooks";
import { words } from "../../i18n";
import { Button } from "../../ui/controls";
import { Badge } from "../../ui/display";
import { demoApi, type Bubble, type Receipt } from "./api";

// prettier-ignore
const t = words({
  title: ["Last reply's status", "Status da última resposta", "Estado de la última respuesta"],
  tip: ["Providers repeat receipts and send them late. Replay one: the status never goes back.", "Provedores repetem e atrasam confirmações. Reenvie uma: o status nunca volta atrás.", "Los proveedores repiten y retrasan confirmaciones. Reenvía una: el estado nunca retrocede."],
  sent: ["Late “sent”", "“Enviada” tardia", "“Enviado” tardío"],
  delivered: ["Late “delivered”", "“Entregue” tardia", "“Entregado” tardío"],
  duplicate: ["Duplicate", "Duplicada", "Duplicado"],
  error: ["Error", "Erro", "Error"],
  ignored: ["Balcão got it and changed nothing.", "O Balcão recebeu e não mudou nada.", "Balcão la recibió y no cambió nada."],
  posted: ["Balcão got it.", "O Balcão recebeu.", "Balcão la recibió."],
});
const status = words({
  sending: ["Sending", "Enviando", "Enviando"],
  sent: ["Sent", "Enviada", "Enviado"],
  delivered: ["Delivered", "Entregue", "Entregado"],
  read: ["Read", "Lida", "Leído"],
  failed: ["Failed", "Falhou", "Falló"],
});
const RECEIPTS: Receipt[] = ["sent", "delivered", "duplicate", "error"];

/** `stored` is the desk's record of the reply, if the reader may see it. */
export function Receipts({ reply, stored }: { reply: Bubble; stored?: Schemas["Message"] }) {
  const { run } = useAct();
  const [last, setLast] = useState<{ receipt: Receipt; isIgnored: boolean }>();
  async function replay(receipt: Receipt) {
    setLast(undefined);
    await demoApi.POST("/api/demo/receipts", { body: { message_id: reply.id, receipt } });
    // The verdict is the desk's own, read back.
    const params = { path: { id: stored?.id ?? "" } };
    const after = stored && (await data(api.GET("/api/v1/messages/{id}/receipts", { params })));
    setLast({ receipt, isIgnored: !!after && after.message?.status === stored.status });
  }
  return (
    <section class="demo-receipts">
      <div class="row tight">
        <h3 class="grow">{t("title")}</h3>
        {stored?.status && stored.status !== "received" && (
          <Badge tone={stored.status === "read" ? "info" : "neutral"}>{status(stored.status)}</Badge>
        )}
      </div>
      <div class="demo-replays">
        {RECEIPTS.map((receipt) => (
          <Button key={receipt} onClick={() => run(() => replay(receipt))}>
            {t(receipt)}
          </Button>
        ))}
      </div>
      <p class="muted" role="status">
        {last ? `${t(last.receipt)}: ${t(last.isIgnored ? "ignored" : "posted")}` : t("tip")}
      </p>
    </section>
  );
}
