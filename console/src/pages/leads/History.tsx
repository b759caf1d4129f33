import { allPages, api, type Schemas } from "../../api/client";
import { useQuery } from "../../api/hooks";
import { dateTime } from "../../format";
import { common, words } from "../../i18n";
import { Loaded } from "../../ui/display";
import { term, type Pipeline } from "./model";

const t = words({
  title: ["History", "Histórico", "Historial"],
  created: ["Created in {to}", "Criado em {to}", "Creado en {to}"],
  changed: ["Changed: {fields}", "Alterado: {fields}", "Modificado: {fields}"],
  moved: ["Moved from {from} to {to}", "Movido de {from} para {to}", "Movido de {from} a {to}"],
  assigned: ["Owner: {owner}", "Responsável: {owner}", "Responsable: {owner}"],
  won: ["Won", "Ganho", "Ganado"],
  lost: ["Lost", "Perdido", "Perdido"],
  reopened: ["Reopened", "Reaberto", "Reabierto"],
  handoff: ["Handed off to a person", "Repassado a uma pessoa", "Traspasado a una persona"],
  token: ["API token", "Token de API", "Token de API"],
  system: ["System", "Sistema", "Sistema"],
});
const FIELDS: Record<string, Parameters<typeof term>[0]> = {
  title: "title",
  value: "value",
  contact_id: "contact",
  tags: "tags",
};

export function History({ id, pipelines }: { id: string; pipelines: Pipeline[] }) {
  const query = useQuery(
    () =>
      allPages(
        (query) => api.GET("/api/v1/leads/{id}/history", { params: { path: { id }, query } }),
        (page) => page.events,
      ),
    [id],
    (event) => event.lead_id === id && event.type !== "lead.hidden",
  );
  const stageName = (id: string | null) =>
    pipelines.flatMap(({ stages }) => stages).find((stage) => stage.id === id)?.name ?? "–";
  const sentence = (event: Schemas["LeadEvent"]) =>
    t(event.kind ?? "changed", {
      from: stageName(event.from_stage_id),
      to: stageName(event.to_stage_id),
      owner: event.to_user_name ?? common("nobody"),
      fields: event.fields.map((field) => (FIELDS[field] ? term(FIELDS[field]).toLowerCase() : field)).join(", "),
    });
  return (
    <section class="leads-history">
      <h3>{t("title")}</h3>
      <Loaded query={query}>
        {(events) => (
          <ol>
            {events.toReversed().map((event, place) => (
              <li key={place} class="row">
                <span>{sentence(event)}</span>
                <small class="muted">
                  {event.changed_by_name ?? t(event.actor_kind === "token" ? "token" : "system")} ·{" "}
                  {dateTime(event.created_at)}
                </small>
              </li>
            ))}
          </ol>
        )}
      </Loaded>
    </section>
  );
}
