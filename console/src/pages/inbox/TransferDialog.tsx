import { Users } from "lucide-preact";
import { allPages, api } from "../../api/client";
import { about, useQuery } from "../../api/hooks";
import { words } from "../../i18n";
import { Avatar, Badge, Empty, Loaded } from "../../ui/display";
import { FormDialog, type Submit } from "../../ui/forms";

const t = words({
  title: ["Transfer to", "Transferir para", "Transferir a"],
  transfer: ["Transfer", "Transferir", "Transferir"],
  load: ["{live} of {capacity} conversations", "{live} de {capacity} conversas", "{live} de {capacity} conversaciones"],
  eligible: ["Available", "Disponível", "Disponible"],
  unavailable: ["Unavailable", "Indisponível", "No disponible"],
  offline: ["Offline", "Offline", "Sin conexión"],
  at_capacity: ["At capacity", "No limite", "Al límite"],
  off_shift: ["Off shift", "Fora do horário", "Fuera de horario"],
  nobody: ["There is nobody else to take it", "Não há mais ninguém para assumir", "No hay nadie más que pueda tomarla"],
});

export function TransferDialog(props: {
  ownerId: string | null;
  onChoose: (userId: string, name: string) => Promise<void>;
  onClose: () => void;
}) {
  const others = useQuery(
    async () => {
      const all = await allPages(
        (query) => api.GET("/api/v1/attendants", { params: { query } }),
        (page) => page.attendants,
      );
      // Not by load, which would move the rows under the pointer.
      return all
        .filter((one) => one.user_id !== props.ownerId)
        .sort((a, b) => Number(b.is_available) - Number(a.is_available) || a.name.localeCompare(b.name));
    },
    [props.ownerId],
    about("attendant.", "member.", "conversation."),
  );
  const submit: Submit = async (field) => {
    const chosen = others.data?.find((one) => one.user_id === field("to"));
    if (chosen) await props.onChoose(chosen.user_id, chosen.name);
  };
  return (
    <FormDialog title={t("title")} submit={t("transfer")} onSubmit={submit} onClose={props.onClose}>
      <Loaded query={others} empty={<Empty icon={Users} title={t("nobody")} />}>
        {(all) => (
          <div class="inbox-choices" role="radiogroup" aria-label={t("title")}>
            {all.map(({ user_id, name, live_conversations: live, capacity, ineligible_reason: reason }) => (
              <label key={user_id}>
                <input type="radio" name="to" value={user_id} required />
                <Avatar name={name} small />
                <span class="grow">
                  <strong class="clip">{name}</strong>
                  <small class="muted">{t("load", { live, capacity })}</small>
                </span>
                <Badge tone={!reason ? "good" : reason === "at_capacity" ? "warning" : "neutral"}>
                  {t(reason ?? "eligible")}
                </Badge>
              </label>
            ))}
          </div>
        )}
      </Loaded>
    </FormDialog>
  );
}
