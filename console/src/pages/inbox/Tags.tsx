import { Plus, X } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import { useAct } from "../../api/hooks";
import { can } from "../../api/session";
import { words } from "../../i18n";
import { Button } from "../../ui/controls";
import type { Conversation } from "./model";

const t = words({
  fresh: ["New tag", "Nova etiqueta", "Nueva etiqueta"],
  add: ["Add the tag", "Adicionar a etiqueta", "Añadir la etiqueta"],
  remove: ["Remove {tag}", "Remover {tag}", "Quitar {tag}"],
  none: ["No tags", "Sem etiquetas", "Sin etiquetas"],
});

export function Tags(props: { conversation: Conversation; vocabulary: string[]; onChange: () => void }) {
  const { id, tags } = props.conversation;
  const { run } = useAct();
  const [typed, setTyped] = useState("");
  const mayTag = can("tag_conversation");
  const change = (body: { add?: string[]; remove?: string[] }) =>
    run(() => api.POST("/api/v1/conversations/{id}/tags", { params: { path: { id } }, body }).then(props.onChange));
  async function add(event: Event) {
    event.preventDefault();
    if (typed.trim() && (await change({ add: [typed] }))) setTyped("");
  }
  return (
    <>
      {tags.length > 0 && (
        <ul class="inbox-tags">
          {tags.map((tag) => (
            <li key={tag} class="badge good">
              <span class="clip">{tag}</span>
              {mayTag && (
                <button type="button" aria-label={t("remove", { tag })} onClick={() => change({ remove: [tag] })}>
                  <X size={12} aria-hidden />
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      {!mayTag && !tags.length && <p class="muted">{t("none")}</p>}
      {mayTag && (
        <form class="row tight" onSubmit={add}>
          <input
            list="inbox-vocabulary"
            aria-label={t("fresh")}
            placeholder={t("fresh")}
            maxLength={40}
            value={typed}
            onInput={(event) => setTyped(event.currentTarget.value)}
          />
          <Button type="submit" icon={Plus} label={t("add")} />
          <datalist id="inbox-vocabulary">
            {props.vocabulary.map((tag) => !tags.includes(tag) && <option key={tag} value={tag} />)}
          </datalist>
        </form>
      )}
    </>
  );
}
