import { useEffect } from "preact/hooks";
import { api, data } from "../api/client";
import { useAct, useQuery } from "../api/hooks";
import { myId } from "../api/session";
import { words } from "../i18n";
import { Switch } from "../ui/controls";

const t = words({
  available: ["Available", "Disponível", "Disponible"],
  off_shift: ["Outside your schedule", "Fora do seu horário", "Fuera de tu horario"],
});
const HEARTBEAT_MS = 60_000;

export function Availability() {
  const { busy, run } = useAct();
  // A heartbeat answers with the attendant, so it is also how their state is read.
  const { data: attendant, reload } = useQuery(
    () => data(api.POST("/api/v1/attendants/heartbeat", { body: {} })),
    [],
    (event) => event.type === "attendant.changed" && event.user_id === myId(),
  );
  useEffect(() => {
    const timer = setInterval(reload, HEARTBEAT_MS);
    return () => clearInterval(timer);
  }, []);

  async function change(is_available: boolean) {
    const params = { path: { user_id: myId() } };
    if (busy) return;
    await run(() => api.PUT("/api/v1/attendants/{user_id}/availability", { params, body: { is_available } }));
    reload();
  }
  return (
    <div class="availability">
      <Switch label={t("available")} checked={!!attendant?.is_available} disabled={!attendant} onChange={change} />
      {attendant?.ineligible_reason === "off_shift" && <small>{t("off_shift")}</small>}
    </div>
  );
}
