import { api, data, type Schemas } from "../../api/client";
import { usePolling } from "../../api/hooks";
import { duration, number } from "../../format";
import { words } from "../../i18n";
import { Card, Loaded } from "../../ui/display";
import { Tiles } from "../../ui/tiles";
import { Bars } from "./Bars";
import { percent, useFigures } from "./figures";

// prettier-ignore
const t = words({
  now: ["Right now", "Agora", "Ahora"],
  queue: ["In the queue", "Na fila", "En la cola"],
  withAi: ["With the AI", "Com a IA", "Con la IA"],
  long: ["Waiting over {time}", "Esperando há mais de {time}", "Esperando más de {time}"],
  live: ["Live conversations", "Conversas em andamento", "Conversaciones en curso"],
  ai: ["The AI's share", "A parte da IA", "La parte de la IA"],
  share: ["Resolved alone", "Resolveu sozinha", "Resolvió sola"],
  handoffs: ["Handoffs", "Repasses", "Traspasos"],
  resolved: ["Resolved", "Resolvidas", "Resueltas"],
  notResolved: ["Not resolved", "Não resolvidas", "No resueltas"],
  aiNote: ["Of the conversations that left the AI in the period. A handoff, a takeover or a close counts as not resolved.", "Das conversas que saíram da IA no período. Repassar, assumir ou fechar conta como não resolvida.", "De las conversaciones que dejaron la IA en el período. Traspasar, tomar o cerrar cuenta como no resuelta."],
});

export function Now({ owner }: { owner?: string }) {
  const query = useFigures(
    () => data(api.GET("/api/v1/metrics/now", { params: { query: { owner_user_id: owner } } })),
    [owner],
  );
  // No event says that a wait has become long.
  usePolling(query, 30_000);
  return (
    <Card title={t("now")}>
      <Loaded query={query}>
        {(now) => {
          const long = t("long", { time: duration(now.long_wait_seconds) });
          const bars = now.attendants.map((one) => ({
            key: one.user_id,
            name: one.name,
            value: one.live_conversations,
            note: one.waiting_long ? `${long}: ${number(one.waiting_long)}` : undefined,
          }));
          return (
            <div class="stack">
              <Tiles
                plain
                tiles={[
                  { label: t("queue"), value: number(now.queue_size) },
                  { label: t("withAi"), value: number(now.with_ai) },
                  { label: long, value: number(now.waiting_long) },
                ]}
              />
              <h3>{t("live")}</h3>
              <Bars bars={bars} />
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}

export function AiShare({ ai }: { ai: Schemas["AiFigures"] }) {
  return (
    <Card title={t("ai")}>
      <div class="stack metrics-ai">
        <Tiles
          plain
          tiles={[
            { label: t("share"), value: percent(ai.resolved_share) },
            { label: t("handoffs"), value: number(ai.handoffs) },
          ]}
        />
        <Bars
          bars={[
            { key: "resolved", name: t("resolved"), value: ai.resolved },
            { key: "not", name: t("notResolved"), value: ai.not_resolved },
          ]}
        />
        <p class="metrics-note">{t("aiNote")}</p>
      </div>
    </Card>
  );
}
