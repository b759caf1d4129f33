import { api } from "../../api/client";
import { can } from "../../api/session";
import { words } from "../../i18n";
import { Field } from "../../ui/controls";
import { FormDialog } from "../../ui/forms";
import type { Scope } from "./figures";

const t = words({
  title: ["Export CSV", "Exportar CSV", "Exportar CSV"],
  report: ["Report", "Relatório", "Informe"],
  hint: ["With the filters on screen.", "Com os filtros da tela.", "Con los filtros en pantalla."],
  download: ["Download", "Baixar", "Descargar"],
  attendants: ["By attendant", "Por atendente", "Por agente"],
  daily: ["By day", "Por dia", "Por día"],
  funnel: ["Funnel", "Funil", "Embudo"],
  delivery: ["Delivery by channel", "Entrega por canal", "Entrega por canal"],
});
const REPORTS = ["attendants", "daily", "funnel", "delivery"] as const;

export function ExportDialog({ scope, onClose }: { scope: Scope; onClose: () => void }) {
  // Fetched and not linked, so that a refusal shows here instead of being saved as the file.
  async function download(report: (typeof REPORTS)[number]) {
    const { data } = await api.GET("/api/v1/metrics/export", {
      params: { query: { ...scope, report } },
      parseAs: "blob",
    });
    const href = URL.createObjectURL(data as Blob);
    Object.assign(document.createElement("a"), { href, download: `${report}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
  return (
    <FormDialog
      title={t("title")}
      submit={t("download")}
      onClose={onClose}
      onSubmit={(field) => download(field("report") as (typeof REPORTS)[number])}
    >
      <Field label={t("report")} hint={t("hint")}>
        <select name="report">
          {REPORTS.filter((report) => report !== "delivery" || can("get_delivery_metrics")).map((report) => (
            <option key={report} value={report}>
              {t(report)}
            </option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}
