import { useState } from "preact/hooks";
import type { Schemas } from "../../api/client";
import { common, words } from "../../i18n";
import { Field } from "../../ui/controls";

export type Role = NonNullable<Schemas["Member"]["role"]>;
export const ROLES: Role[] = ["viewer", "agent", "manager", "admin"];

// prettier-ignore
const t = words({
  role: ["Role", "Papel", "Rol"],
  viewer: ["Reads every conversation and lead, and changes nothing.", "Lê todas as conversas e leads, sem alterar nada.", "Lee todas las conversaciones y leads, sin cambiar nada."],
  agent: ["Answers customers and works on leads, within the visibility setting.", "Atende clientes e trabalha os leads, dentro da visibilidade configurada.", "Atiende a clientes y trabaja los leads, dentro de la visibilidad configurada."],
  manager: ["Also sees and moves everyone's work, and sets routing, visibility and tags.", "Também vê e move o trabalho de todos, e define distribuição, visibilidade e etiquetas.", "También ve y mueve el trabajo de todos, y define reparto, visibilidad y etiquetas."],
  admin: ["Also manages the team, channels, API tokens and every setting.", "Também administra equipe, canais, tokens de API e todas as configurações.", "También administra el equipo, los canales, los tokens de API y todos los ajustes."],
});

export function RoleField(props: { initial: Role; onChange?: (role: Role) => void }) {
  const [role, setRole] = useState(props.initial);
  function choose(chosen: Role) {
    setRole(chosen);
    props.onChange?.(chosen);
  }
  return (
    <Field label={t("role")} hint={t(role)}>
      <select name="role" value={role} onChange={(event) => choose(event.currentTarget.value as Role)}>
        {ROLES.map((one) => (
          <option key={one} value={one}>
            {common(one)}
          </option>
        ))}
      </select>
    </Field>
  );
}
