import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { api, ApiError, data } from "../../api/client";
import { useQuery, useSettled } from "../../api/hooks";
import { phone } from "../../format";
import { words } from "../../i18n";
import { Field } from "../../ui/controls";
import { FormDialog, type Submit } from "../../ui/forms";
import type { Known } from "./model";

const t = words({
  title: ["Start a conversation", "Iniciar conversa", "Iniciar conversación"],
  start: ["Start", "Iniciar", "Iniciar"],
  who: ["Phone or contact", "Telefone ou contato", "Teléfono o contacto"],
  hint: [
    "Type a number with its area code, or a name to search for.",
    "Digite um número com DDD, ou um nome para buscar.",
    "Escribe un número con su código de área, o un nombre para buscar.",
  ],
  contacts: ["Contacts", "Contatos", "Contactos"],
  channel: ["Channel", "Canal", "Canal"],
  noChannel: [
    "An admin must connect a channel first.",
    "Um administrador precisa conectar um canal antes.",
    "Un administrador debe conectar un canal primero.",
  ],
  state_conflict: [
    "A colleague is already talking to this contact.",
    "Um colega já está falando com este contato.",
    "Un colega ya está hablando con este contacto.",
  ],
  badPhone: [
    "Choose a contact, or type a valid phone number.",
    "Escolha um contato, ou digite um telefone válido.",
    "Elige un contacto, o escribe un teléfono válido.",
  ],
});

export function StartDialog({ channels, onClose }: { channels: Known["channels"]; onClose: () => void }) {
  const { route } = useLocation();
  const [typed, setTyped] = useState("");
  const q = useSettled(typed.trim());
  const found = useQuery(
    async () => (q ? data(api.GET("/api/v1/contacts", { params: { query: { q, page_size: 5 } } })) : null),
    [q],
  ).data?.contacts;

  const start: Submit = async (field) => {
    const who = field("contact") ? { contact_id: field("contact") } : { phone: typed };
    try {
      const started = await data(api.POST("/api/v1/conversations", { body: { channel_id: field("channel"), ...who } }));
      route(`/app/inbox/${started.id}`);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.details.field === "phone") error.message = t("badPhone");
      if (error.code === "state_conflict") error.message = t("state_conflict");
      throw error;
    }
  };
  return (
    <FormDialog title={t("title")} submit={t("start")} onSubmit={start} onClose={onClose}>
      <Field label={t("who")} hint={t("hint")}>
        <input required maxLength={40} autocomplete="off" onInput={(event) => setTyped(event.currentTarget.value)} />
      </Field>
      {!!found?.length && (
        <div class="inbox-choices" role="radiogroup" aria-label={t("contacts")}>
          {found.map((contact) => (
            <label key={contact.id}>
              <input type="radio" name="contact" value={contact.id} />
              <strong class="grow clip">{contact.name}</strong>
              <span class="muted">{phone(contact.phone)}</span>
            </label>
          ))}
        </div>
      )}
      <Field label={t("channel")} hint={channels.length ? undefined : t("noChannel")}>
        <select name="channel" required>
          {channels.map(({ id, name }) => (
            <option key={id} value={id}>
              {name}
            </option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}
