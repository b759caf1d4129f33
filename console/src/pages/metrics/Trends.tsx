import { duration, number } from "../../format";
import { words } from "../../i18n";
import { Card } from "../../ui/display";
import { DayChart } from "./DayChart";
import type { Report } from "./figures";

const t = words({
  volume: ["Conversations by day", "Conversas por dia", "Conversaciones por día"],
  started: ["New", "Novas", "Nuevas"],
  handled: ["Handled", "Atendidas", "Atendidas"],
  times: ["Response time by day", "Tempo de resposta por dia", "Tiempo de respuesta por día"],
  median: ["Median", "Mediana", "Mediana"],
  p90: ["90th percentile", "Percentil 90", "Percentil 90"],
  target: ["Target", "Meta", "Meta"],
});

const COUNTS = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]);
const SECONDS = [5, 15, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 172_800, 864_000];

export function Trends({ report: { days, service } }: { report: Report }) {
  const dates = days.map((day) => day.date);
  return (
    <div class="metrics-cards wide">
      <Card title={t("volume")}>
        <DayChart
          title={t("volume")}
          kind="bars"
          dates={dates}
          steps={COUNTS}
          format={number}
          series={[
            { name: t("started"), values: days.map((day) => day.conversations_started) },
            { name: t("handled"), values: days.map((day) => day.conversations_handled) },
          ]}
        />
      </Card>
      <Card title={t("times")}>
        <DayChart
          title={t("times")}
          kind="lines"
          dates={dates}
          steps={SECONDS}
          format={duration}
          mark={{ name: t("target"), value: service.response_target_seconds }}
          series={[
            { name: t("median"), values: days.map((day) => day.figures?.response_p50_seconds ?? null) },
            { name: t("p90"), values: days.map((day) => day.figures?.response_p90_seconds ?? null) },
          ]}
        />
      </Card>
    </div>
  );
}
