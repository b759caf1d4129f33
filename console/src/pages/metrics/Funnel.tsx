import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { words } from "../../i18n";
import { Card } from "../../ui/display";
import { Bars } from "./Bars";

const t = words({
  title: ["Funnel", "Funil", "Embudo"],
  pipeline: ["Pipeline", "Funil", "Embudo"],
  about: [
    "Open leads in {name} now, whatever the period.",
    "Leads abertos em {name} agora, em qualquer período.",
    "Leads abiertos en {name} ahora, sea cual sea el período.",
  ],
  none: ["There is no pipeline yet.", "Ainda não há funil.", "Aún no hay ningún embudo."],
});

export function Funnel({ stages }: { stages: Schemas["FunnelStage"][] }) {
  const [chosen, choose] = useState("");
  const pipelines = new Map(stages.map((stage) => [stage.pipeline_id, stage.pipeline_name]));
  const current = pipelines.has(chosen) ? chosen : stages[0]?.pipeline_id;
  const bars = stages
    .filter((stage) => stage.pipeline_id === current)
    .map(({ stage_id, name, count }) => ({ key: stage_id, name, value: count }));
  return (
    <Card title={t("title")}>
      <div class="stack">
        {pipelines.size > 1 && (
          <select aria-label={t("pipeline")} value={current} onChange={(event) => choose(event.currentTarget.value)}>
            {[...pipelines].map(([id, name]) => (
              <option key={id} value={id}>
                {name}
              </option>
            ))}
          </select>
        )}
        {current && <Bars bars={bars} />}
        <p class="metrics-note">{current ? t("about", { name: pipelines.get(current) ?? "" }) : t("none")}</p>
      </div>
    </Card>
  );
}
