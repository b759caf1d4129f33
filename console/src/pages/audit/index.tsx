import "./audit.css";
import { ListFilter, RefreshCw, ScrollText, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, data, me, type Schemas } from "../../api/client";
import { usePages, usePolling } from "../../api/hooks";
import { dateTime } from "../../format";
import { common, words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Button } from "../../ui/controls";
import { Badge, Card, Empty, Loaded, Page, Table, type Column } from "../../ui/display";
import { ROLES } from "../team/roles";
import { actionName, detailName, resourceName } from "./actions";
import { Filters, NO_FILTER, queryOf, t as filters } from "./Filters";
import { shortId, useNames } from "./names";

type Entry = Schemas["AuditEntry"] & { key: string };

// prettier-ignore
const t = words({
  lead: ["Who changed what, newest first. No entry can be edited or deleted.", "Quem mudou o quê, do mais recente ao mais antigo. Nenhum registro pode ser editado ou apagado.", "Quién cambió qué, de lo más reciente a lo más antiguo. Ningún registro se puede editar ni borrar."],
  when: ["When", "Quando", "Cuándo"],
  about: ["About", "Sobre", "Sobre"],
  system: ["System", "Sistema", "Sistema"],
  token: ["token", "token", "token"],
  request: ["Request {id}", "Requisição {id}", "Solicitud {id}"],
  only: ["Show only {name}", "Mostrar só {name}", "Mostrar solo {name}"],
  onlyNow: ["Only {name}", "Só {name}", "Solo {name}"],
  clear: ["Clear filters", "Limpar filtros", "Quitar filtros"],
  refresh: ["Refresh", "Atualizar", "Actualizar"],
  none: ["No entries match", "Nenhum registro encontrado", "Ningún registro coincide"],
});
const SECTION_OF: Record<string, string> = { conversation: "inbox", ai: "inbox", lead: "leads" };

export default function Audit() {
  const [filter, setFilter] = useState(NO_FILTER);
  const { actors, nameOf } = useNames();
  const entries = usePages(
    async (page_token) => {
      const page = await data(api.GET("/api/v1/audit", { params: { query: { ...queryOf(filter), page_token } } }));
      return { items: page.entries, next: page.next_page_token };
    },
    [queryOf(filter)],
    ({ type }) => !type.startsWith("message."),
  );
  usePolling(entries);
  const shownAs = (id: string) => nameOf(id) ?? shortId(id);

  function detail({ name, value }: Schemas["AuditDetail"]) {
    const role = ROLES.find((one) => one === value);
    if (value === "True") return detailName(name);
    return `${detailName(name)}: ${name.endsWith("_id") ? shownAs(value) : role ? common(role) : value}`;
  }
  function subject({ resource_type: type, resource_id: id }: Entry) {
    if (id === me.value?.organization?.id) return <span class="muted">{resourceName(type)}</span>;
    const name = nameOf(id) ?? `${resourceName(type === "ai" ? "conversation" : type)} ${shortId(id)}`;
    return (
      <div class="row tight audit-text">
        {SECTION_OF[type] ? <a href={`/app/${SECTION_OF[type]}/${id}`}>{name}</a> : name}
        <Button
          kind="quiet"
          icon={ListFilter}
          label={t("only", { name })}
          onClick={() => setFilter({ ...NO_FILTER, resource: id })}
        />
      </div>
    );
  }
  const columns: Column<Entry>[] = [
    {
      title: filters("what"),
      cell: (entry) => (
        <div class="audit-action audit-text">
          <strong>{actionName(entry.action)}</strong>
          <p class="muted">{entry.details.map(detail).join(" · ")}</p>
        </div>
      ),
    },
    {
      title: filters("who"),
      cell: ({ actor_id, actor_name, actor_kind }) => (
        <span class={`audit-text ${actor_id ? "" : "muted"}`}>
          {actor_id ? (actor_name ?? shownAs(actor_id)) : t("system")}{" "}
          {actor_kind === "token" && <Badge>{t("token")}</Badge>}
        </span>
      ),
    },
    { title: t("about"), cell: subject },
    {
      title: t("when"),
      cell: ({ created_at, request_id }) => (
        <span class="muted clip" title={request_id ? t("request", { id: request_id }) : undefined}>
          {dateTime(created_at)}
        </span>
      ),
    },
  ];
  const actions = (
    <>
      {filter.resource && <Badge tone="info">{t("onlyNow", { name: shortId(filter.resource) })}</Badge>}
      {Object.values(filter).some(Boolean) && (
        <Button icon={X} onClick={() => setFilter(NO_FILTER)}>
          {t("clear")}
        </Button>
      )}
      <Button icon={RefreshCw} label={t("refresh")} onClick={entries.reload} />
    </>
  );
  return (
    <Page title={sectionName("audit")} lead={t("lead")} actions={actions}>
      <Card>
        <Filters filter={filter} actors={actors} onChange={setFilter} />
        <Loaded query={entries} empty={<Empty icon={ScrollText} title={t("none")} />}>
          {(rows) => <Table columns={columns} rows={keyed(rows)} keyOf={(entry) => entry.key} />}
        </Loaded>
      </Card>
    </Page>
  );
}

/** An entry has no id. A key that outlasts newer entries keeps the focus on its row. */
function keyed(entries: Schemas["AuditEntry"][]): Entry[] {
  const seen = new Map<string, number>();
  return entries.map((entry) => {
    const like = `${entry.created_at} ${entry.action} ${entry.resource_id}`;
    seen.set(like, (seen.get(like) ?? 0) + 1);
    return { ...entry, key: `${like} ${seen.get(like)}` };
  });
}
