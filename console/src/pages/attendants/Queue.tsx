import { Check } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, data, type Schemas } from "../../api/client";
import { usePages, useQuery, usePolling } from "../../api/hooks";
import { duration, number, phone, since } from "../../format";
import { words } from "../../i18n";
import { Button } from "../../ui/controls";
import { Card, Empty, Loaded, Table, type Column } from "../../ui/display";
import { Dialog } from "../../ui/forms";
import { Tiles } from "../../ui/tiles";
import { movesTheQueue } from "./live";
import { waitReason } from "./reasons";
import { RoutingExplanation } from "./RoutingExplanation";

// prettier-ignore
const t = words({
  title: ["Queue", "Fila", "Cola"],
  size: ["In the queue", "Na fila", "En la cola"],
  mean: ["Mean wait", "Espera média", "Espera media"],
  longest: ["Longest: {time}", "Maior: {time}", "Mayor: {time}"],
  next: ["Estimated wait", "Espera estimada", "Espera estimada"],
  nextNote: ["For whoever writes now", "Para quem escrever agora", "Para quien escriba ahora"],
  unknown: ["Too little to go on", "Poucos dados para estimar", "Pocos datos para estimar"],
  free: ["With room", "Com vaga", "Con cupo"],
  onDuty: ["Of {count} on duty", "De {count} de plantão", "De {count} de turno"],
  none: ["Nobody is waiting", "Ninguém está esperando", "Nadie está esperando"],
  noneText: ["The queue shows the conversations that you can see.", "A fila mostra as conversas que você pode ver.", "La cola muestra las conversaciones que puedes ver."],
  conversation: ["Conversation", "Conversa", "Conversación"],
  waiting: ["Waiting", "Esperando", "Esperando"],
  estimate: ["Estimate", "Estimativa", "Estimación"],
  why: ["Why", "Motivo", "Motivo"],
  explain: ["Explain", "Explicar", "Explicar"],
});

type Entry = Schemas["QueueEntry"] & { name: string };

export function QueueFigures() {
  const query = useQuery(
    () => data(api.GET("/api/v1/queue", { params: { query: { page_size: 1 } } })),
    [],
    movesTheQueue,
  );
  // Shifts start, heartbeats lapse and estimates drift with no event to say so.
  usePolling(query, 30_000);
  return (
    <Loaded query={query}>
      {(queue) => (
        <Tiles
          tiles={[
            { label: t("size"), value: number(queue.queue_size) },
            {
              label: t("mean"),
              value: duration(queue.avg_wait_seconds),
              note: t("longest", { time: duration(queue.longest_wait_seconds) }),
            },
            {
              label: t("next"),
              value: duration(queue.estimated_wait_seconds),
              note: t(queue.estimated_wait_seconds === null ? "unknown" : "nextNote"),
            },
            {
              label: t("free"),
              value: number(queue.online_eligible_count),
              note: t("onDuty", { count: queue.on_duty_count }),
            },
          ]}
        />
      )}
    </Loaded>
  );
}

/** Entries hold no names. The unassigned view has them, in the same order, so the two are paged together. */
async function loadEntries(tokens: string | undefined) {
  const [ofQueue, ofView] = JSON.parse(tokens ?? "[]") as (string | null)[];
  const [queue, view] = await Promise.all([
    data(api.GET("/api/v1/queue", { params: { query: { page_size: 25, page_token: ofQueue ?? undefined } } })),
    data(
      api.GET("/api/v1/conversations", {
        params: { query: { assigned_to: "unassigned", page_size: 25, page_token: ofView ?? undefined } },
      }),
    ),
  ]);
  const names = new Map(view.conversations.map((one) => [one.id, one.contact_name ?? phone(one.contact_phone)]));
  return {
    items: queue.entries.map((entry) => ({ ...entry, name: names.get(entry.conversation_id) || t("conversation") })),
    next: queue.next_page_token && JSON.stringify([queue.next_page_token, view.next_page_token]),
  };
}

export function Queue() {
  const query = usePages(loadEntries, [], movesTheQueue);
  usePolling(query, 30_000);
  const [explained, explain] = useState<Entry>();
  const columns: Column<Entry>[] = [
    {
      title: t("conversation"),
      cell: (entry) => (
        <div class="row tight">
          <span class="badge">{entry.position}</span>
          <a class="attendants-text" href={`/app/inbox/${entry.conversation_id}`}>
            {entry.name}
          </a>
        </div>
      ),
    },
    { title: t("waiting"), numeric: true, cell: (entry) => entry.queued_since && since(entry.queued_since) },
    { title: t("estimate"), numeric: true, cell: (entry) => duration(entry.estimated_wait_seconds) },
    {
      title: t("why"),
      cell: (entry) => <span class="muted attendants-why">{entry.reason && waitReason(entry.reason)}</span>,
    },
    {
      title: "",
      numeric: true,
      cell: (entry) => (
        <Button aria-label={`${t("explain")}: ${entry.name}`} onClick={() => explain(entry)}>
          {t("explain")}
        </Button>
      ),
    },
  ];
  return (
    <Card title={t("title")}>
      <Loaded query={query} empty={<Empty icon={Check} title={t("none")} text={t("noneText")} />}>
        {(rows) => <Table columns={columns} rows={rows} keyOf={(row) => row.conversation_id} />}
      </Loaded>
      {explained && (
        <Dialog title={explained.name} onClose={() => explain(undefined)}>
          <RoutingExplanation conversationId={explained.conversation_id} />
        </Dialog>
      )}
    </Card>
  );
}
