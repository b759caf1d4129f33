import "./metrics.css";
import { Download } from "lucide-preact";
import { useMemo, useState } from "preact/hooks";
import { api, data } from "../../api/client";
import { useColleagues } from "../../api/colleagues";
import { about, useQuery } from "../../api/hooks";
import { can, isManager } from "../../api/session";
import { words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Button, Field, Tabs } from "../../ui/controls";
import { Loaded, Page } from "../../ui/display";
import { AttendantsTable } from "./AttendantsTable";
import { Delivery } from "./Delivery";
import { ExportDialog } from "./ExportDialog";
import { loadReport, useFigures, type Scope } from "./figures";
import { Funnel } from "./Funnel";
import { Headlines } from "./Headlines";
import { AiShare, Now } from "./Now";
import { addDays, dateIn, windowOf } from "./period";
import { Trends } from "./Trends";

// prettier-ignore
const t = words({
  desk: ["How the desk is doing. Days are those of {zone}.", "Como vai o atendimento. Os dias são os de {zone}.", "Cómo va la atención. Los días son los de {zone}."],
  own: ["Your own figures. Days are those of {zone}.", "Os seus números. Os dias são os de {zone}.", "Tus cifras. Los días son los de {zone}."],
  period: ["Period", "Período", "Período"],
  today: ["Today", "Hoje", "Hoy"],
  days: ["{count} days", "{count} dias", "{count} días"],
  custom: ["Dates", "Datas", "Fechas"],
  first: ["From", "De", "Desde"],
  last: ["To", "Até", "Hasta"],
  attendant: ["Attendant", "Atendente", "Agente"],
  everyone: ["Everyone", "Toda a equipe", "Todo el equipo"],
  export: ["Export CSV", "Exportar CSV", "Exportar CSV"],
  badDates: ["Choose two dates in order, at most a year apart.", "Escolha duas datas em ordem, com até um ano entre elas.", "Elige dos fechas en orden, con un año como máximo entre ellas."],
});

export default function Section() {
  // Agents cannot read the settings, but every daily report names the time zone.
  const zone = useQuery(
    async () => {
      const query = { from: "2020-01-01T00:00:00Z", to: "2020-01-01T00:01:00Z" };
      return (await data(api.GET("/api/v1/metrics/daily", { params: { query } }))).timezone;
    },
    [],
    about("settings."),
  );
  if (zone.data) return <Metrics zone={zone.data} />;
  return (
    <Page title={sectionName("metrics")}>
      <Loaded query={zone}>{() => null}</Loaded>
    </Page>
  );
}

function Metrics({ zone }: { zone: string }) {
  const today = dateIn(zone, Date.now());
  const [preset, setPreset] = useState("30");
  const [dates, setDates] = useState({ first: addDays(today, -6), last: today });
  const [owner, setOwner] = useState("");
  const [isExporting, setExporting] = useState(false);
  const { attendants } = useColleagues();

  const { first, last } = preset === "custom" ? dates : { first: addDays(today, 1 - Number(preset)), last: undefined };
  const span = (Date.parse(last ?? today) - Date.parse(first)) / 86_400_000;
  const isValid = span >= 0 && span < 365 && first >= "2000" && (last ?? today).length === 10;
  const period = useMemo(() => isValid && windowOf({ first, last }, zone), [isValid, first, last, zone]);
  const scope = period && { ...period, owner_user_id: owner || undefined };

  const presets = [
    { key: "1", text: t("today") },
    ...["7", "30", "90"].map((count) => ({ key: count, text: t("days", { count }) })),
    { key: "custom", text: t("custom") },
  ];
  return (
    <Page
      title={sectionName("metrics")}
      lead={t(isManager() ? "desk" : "own", { zone: zone.replaceAll("_", " ") })}
      actions={
        can("export_metrics") && (
          <Button icon={Download} disabled={!scope} onClick={() => setExporting(true)}>
            {t("export")}
          </Button>
        )
      }
    >
      <div class="metrics-filters">
        <Tabs label={t("period")} tabs={presets} current={preset} onChange={setPreset} />
        {preset === "custom" &&
          (["first", "last"] as const).map((end) => (
            <Field key={end} label={t(end)}>
              <input
                type="date"
                max={today}
                value={dates[end]}
                onInput={(event) => setDates({ ...dates, [end]: event.currentTarget.value })}
              />
            </Field>
          ))}
        {isManager() && (
          <select aria-label={t("attendant")} value={owner} onChange={(event) => setOwner(event.currentTarget.value)}>
            <option value="">{t("everyone")}</option>
            {attendants.map(({ user_id, name }) => (
              <option key={user_id} value={user_id}>
                {name}
              </option>
            ))}
          </select>
        )}
      </div>
      {scope ? (
        <Reports scope={scope} />
      ) : (
        <p class="note warning" role="alert">
          {t("badDates")}
        </p>
      )}
      {scope && isExporting && <ExportDialog scope={scope} onClose={() => setExporting(false)} />}
    </Page>
  );
}

function Reports({ scope }: { scope: Scope }) {
  const query = useFigures(() => loadReport(scope), [scope]);
  return (
    <Loaded query={query}>
      {(report) => (
        <>
          <Headlines report={report} />
          <Trends report={report} />
          <AttendantsTable report={report} />
          <div class="metrics-cards">
            <Funnel stages={report.fixed.funnel} />
            <Now owner={scope.owner_user_id} />
            {report.service.ai && <AiShare ai={report.service.ai} />}
          </div>
          {can("get_delivery_metrics") && !scope.owner_user_id && <Delivery scope={scope} />}
        </>
      )}
    </Loaded>
  );
}
