import { duration, number } from "../../format";
import { words } from "../../i18n";
import { Tiles } from "../../ui/tiles";
import { percent, type Report } from "./figures";

const t = words({
  started: ["New conversations", "Conversas novas", "Conversaciones nuevas"],
  handled: ["{count} handled by people", "{count} atendidas por pessoas", "{count} atendidas por personas"],
  response: ["Median response", "Resposta mediana", "Respuesta mediana"],
  p90: ["90% within {time}", "90% em até {time}", "90% en hasta {time}"],
  target: ["Within target", "Dentro da meta", "Dentro de la meta"],
  targetIs: ["Answered in {time}", "Respondidas em {time}", "Respondidas en {time}"],
  wait: ["Median queue wait", "Espera mediana", "Espera mediana"],
  resolution: ["Resolution rate", "Taxa de resolução", "Tasa de resolución"],
  resolved: ["Resolved: {count}", "Resolvidas: {count}", "Resueltas: {count}"],
  won: ["Leads won", "Leads ganhos", "Leads ganados"],
  lost: ["Lost: {count}", "Perdidos: {count}", "Perdidos: {count}"],
});

export function Headlines({ report: { service, days } }: { report: Report }) {
  // One attendant's report has no total.
  const figures = service.total ?? service.attendants[0]?.figures;
  const sum = (key: "conversations_started" | "conversations_handled" | "won" | "lost") =>
    number(days.reduce((total, day) => total + day[key], 0));
  const p90 = (seconds?: number | null) => (seconds == null ? undefined : t("p90", { time: duration(seconds) }));
  return (
    <Tiles
      tiles={[
        {
          label: t("started"),
          value: sum("conversations_started"),
          note: t("handled", { count: sum("conversations_handled") }),
        },
        {
          label: t("response"),
          value: duration(figures?.response_p50_seconds),
          note: p90(figures?.response_p90_seconds),
        },
        {
          label: t("target"),
          value: percent(figures?.within_target_share),
          note: t("targetIs", { time: duration(service.response_target_seconds) }),
        },
        {
          label: t("wait"),
          value: duration(figures?.queue_wait_p50_seconds),
          note: p90(figures?.queue_wait_p90_seconds),
        },
        {
          label: t("resolution"),
          value: percent(figures?.resolution_rate),
          note: t("resolved", { count: number(figures?.resolved ?? 0) }),
        },
        { label: t("won"), value: sum("won"), note: t("lost", { count: sum("lost") }) },
      ]}
    />
  );
}
