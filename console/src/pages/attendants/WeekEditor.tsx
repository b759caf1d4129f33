import { Copy, Plus, X } from "lucide-preact";
import { common, words } from "../../i18n";
import { Button } from "../../ui/controls";
import { dayName, WEEK } from "./week";

// prettier-ignore
const t = words({
  title: ["Weekly schedule", "Horário semanal", "Horario semanal"],
  hint: ["With no hours at all, any time counts. A shift that ends before it starts runs past midnight.", "Sem nenhum horário, vale qualquer hora. Um turno que termina antes de começar passa da meia-noite.", "Sin ningún horario, vale cualquier hora. Un turno que termina antes de empezar pasa de la medianoche."],
  start: ["Start on {day}", "Início: {day}", "Inicio: {day}"],
  end: ["End on {day}", "Fim: {day}", "Fin: {day}"],
  add: ["Add hours on {day}", "Adicionar horário: {day}", "Añadir horario: {day}"],
  copy: ["Copy Monday to weekdays", "Copiar segunda para os dias úteis", "Copiar el lunes a los días hábiles"],
  off: ["Off", "Folga", "Libre"],
  any: ["Any time", "Qualquer hora", "Cualquier hora"],
});

export interface Shift {
  dow: number;
  start: string;
  end: string;
}

export function WeekEditor({ shifts, onChange }: { shifts: Shift[]; onChange: (shifts: Shift[]) => void }) {
  const on = (dow: number) => shifts.filter((shift) => shift.dow === dow);
  const copyMonday = () =>
    onChange([...[1, 2, 3, 4, 5].flatMap((dow) => on(1).map((shift) => ({ ...shift, dow }))), ...on(6), ...on(0)]);
  const add = (dow: number) => {
    const last = on(dow).at(-1);
    onChange([...shifts, last ? { dow, start: last.end, end: "" } : { dow, start: "09:00", end: "18:00" }]);
  };
  return (
    <div>
      <div class="row attendants-week-title">
        <h3>{t("title")}</h3>
        <Button kind="quiet" icon={Copy} disabled={!on(1).length} onClick={copyMonday}>
          {t("copy")}
        </Button>
      </div>
      <ul class="attendants-week">
        {WEEK.map((dow) => {
          const day = dayName(dow, "long");
          return (
            <li key={dow}>
              <b>{dayName(dow)}</b>
              <div class="row">
                {on(dow).map((shift, place) => (
                  <div key={place} class="row tight">
                    {(["start", "end"] as const).map((edge) => (
                      <input
                        key={edge}
                        type="time"
                        required
                        aria-label={t(edge, { day })}
                        value={shift[edge]}
                        onInput={({ currentTarget: { value } }) =>
                          onChange(shifts.map((one) => (one === shift ? { ...one, [edge]: value } : one)))
                        }
                      />
                    ))}
                    <Button
                      kind="quiet"
                      icon={X}
                      label={`${common("remove")}: ${day} ${shift.start}`}
                      onClick={() => onChange(shifts.filter((one) => one !== shift))}
                    />
                  </div>
                ))}
                {!on(dow).length && <span class="muted">{t(shifts.length ? "off" : "any")}</span>}
              </div>
              <Button kind="quiet" icon={Plus} label={t("add", { day })} onClick={() => add(dow)} />
            </li>
          );
        })}
      </ul>
      <small class="muted">{t("hint")}</small>
    </div>
  );
}
