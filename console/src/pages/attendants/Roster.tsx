import { Pencil, Headset } from "lucide-preact";
import { useState } from "preact/hooks";
import { allPages, api, type Schemas } from "../../api/client";
import { useAct, useQuery, usePolling } from "../../api/hooks";
import { can, isManager, myId } from "../../api/session";
import { dateTime, since } from "../../format";
import { common, words } from "../../i18n";
import { Button, Switch } from "../../ui/controls";
import { Avatar, Badge, Card, Empty, Loaded, Table, type Column } from "../../ui/display";
import { AttendantDialog } from "./AttendantDialog";
import { movesTheQueue } from "./live";
import { summary } from "./week";

// prettier-ignore
const t = words({
  title: ["Team", "Equipe", "Equipo"],
  none: ["There are no attendants yet", "Ainda não há atendentes", "Aún no hay agentes"],
  state: ["State", "Situação", "Estado"],
  load: ["Load", "Carga", "Carga"],
  schedule: ["Schedule and capacity", "Horário e limite", "Horario y límite"],
  available: ["Available", "Disponível", "Disponible"],
  availableOf: ["{name} is available", "{name} está disponível", "{name} está disponible"],
  edit: ["Edit capacity and schedule of {name}", "Editar limite e horário de {name}", "Editar límite y horario de {name}"],
  always: ["Any time", "Qualquer hora", "Cualquier hora"],
  eligible: ["Taking conversations", "Recebendo conversas", "Recibiendo conversaciones"],
  unavailable: ["Unavailable", "Indisponível", "No disponible"],
  offline: ["Offline", "Offline", "Sin conexión"],
  off_shift: ["Off shift", "Fora do horário", "Fuera de turno"],
  at_capacity: ["At capacity", "No limite", "Al límite"],
  switchedOff: ["Until availability is switched on", "Até ligar a disponibilidade", "Hasta activar la disponibilidad"],
  seen: ["Last seen {time} ago", "Última atividade há {time}", "Última actividad hace {time}"],
  neverSeen: ["Has not opened the desk yet", "Ainda não abriu o sistema", "Aún no abrió el sistema"],
  full: ["Until a conversation ends or moves", "Até uma conversa terminar ou sair", "Hasta que una conversación termine o salga"],
  nextShift: ["Next shift: {moment}", "Próximo turno: {moment}", "Próximo turno: {moment}"],
});
const TONES = {
  eligible: "good",
  unavailable: "neutral",
  offline: "neutral",
  off_shift: "info",
  at_capacity: "warning",
} as const;

type Attendant = Schemas["Attendant"];

function State({
  attendant: { ineligible_reason: reason, last_heartbeat_at: seen, next_shift_at },
}: {
  attendant: Attendant;
}) {
  return (
    <div class="attendants-state">
      <Badge tone={TONES[reason ?? "eligible"]}>{t(reason ?? "eligible")}</Badge>
      {reason === "unavailable" && <small>{t("switchedOff")}</small>}
      {reason === "offline" && <small>{seen ? t("seen", { time: since(seen) }) : t("neverSeen")}</small>}
      {reason === "at_capacity" && <small>{t("full")}</small>}
      {next_shift_at && <small>{t("nextShift", { moment: dateTime(next_shift_at) })}</small>}
    </div>
  );
}

function Load({ attendant: { live_conversations: live, capacity } }: { attendant: Attendant }) {
  return (
    <div class="row tight">
      <span class={`attendants-load ${live >= capacity ? "full" : ""}`} aria-hidden>
        <i style={{ width: `${Math.min(100, (100 * live) / capacity)}%` }} />
      </span>
      <span class="attendants-count">
        {live} / {capacity}
      </span>
    </div>
  );
}

export function Roster() {
  const query = useQuery(
    () =>
      allPages(
        (query) => api.GET("/api/v1/attendants", { params: { query } }),
        (page) => page.attendants,
      ),
    [],
    movesTheQueue,
  );
  // Shifts start, heartbeats lapse and estimates drift with no event to say so.
  usePolling(query, 30_000);
  const { run } = useAct();
  const [editing, edit] = useState<Attendant>();
  const mayEdit = (one: Attendant) => can("set_availability") && (isManager() || one.user_id === myId());

  async function setAvailable({ user_id }: Attendant, is_available: boolean) {
    await run(() =>
      api.PUT("/api/v1/attendants/{user_id}/availability", { params: { path: { user_id } }, body: { is_available } }),
    );
    query.reload();
  }
  const columns: Column<Attendant>[] = [
    {
      title: common("name"),
      cell: ({ name }) => (
        <div class="row tight">
          <Avatar name={name} small />
          <b class="attendants-text">{name}</b>
        </div>
      ),
    },
    { title: t("state"), cell: (one) => <State attendant={one} /> },
    { title: t("load"), cell: (one) => <Load attendant={one} /> },
    {
      title: t("schedule"),
      cell: (one) => (
        <div class="row tight attendants-schedule">
          {mayEdit(one) && (
            <Button kind="quiet" icon={Pencil} label={t("edit", { name: one.name })} onClick={() => edit(one)} />
          )}
          <small class="muted">{summary(one.schedule) || t("always")}</small>
        </div>
      ),
    },
    {
      title: t("available"),
      cell: (one) => (
        <span class="attendants-switch">
          <Switch
            label={t("availableOf", { name: one.name })}
            checked={one.is_available}
            disabled={!mayEdit(one)}
            onChange={(on) => setAvailable(one, on)}
          />
        </span>
      ),
    },
  ];
  return (
    <Card title={t("title")}>
      <Loaded query={query} empty={<Empty icon={Headset} title={t("none")} />}>
        {(rows) => <Table columns={columns} rows={rows} keyOf={(row) => row.user_id} />}
      </Loaded>
      {editing && <AttendantDialog attendant={editing} onSaved={query.reload} onClose={() => edit(undefined)} />}
    </Card>
  );
}
