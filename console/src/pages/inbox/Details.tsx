import { X } from "lucide-preact";
import { common, words } from "../../i18n";
import { Button } from "../../ui/controls";
import { RoutingExplanation } from "../attendants/RoutingExplanation";
import { Contact } from "./Contact";
import { History } from "./History";
import { Leads } from "./Leads";
import type { Conversation, Known } from "./model";
import { Tags } from "./Tags";

const t = words({
  details: ["Details", "Detalhes", "Detalles"],
  tags: ["Tags", "Etiquetas", "Etiquetas"],
  leads: ["Leads", "Leads", "Leads"],
  routing: ["Routing", "Distribuição", "Asignación"],
  history: ["Assignment history", "Histórico de atribuição", "Historial de asignación"],
});

export function Details(props: {
  conversation: Conversation;
  known: Known;
  onChange: () => void;
  onClose: () => void;
}) {
  const { conversation, known } = props;
  return (
    <aside
      class="inbox-details"
      aria-label={t("details")}
      onKeyDown={(event) => event.key === "Escape" && !event.currentTarget.querySelector("dialog") && props.onClose()}
    >
      <Button kind="quiet" class="inbox-toggle" icon={X} label={common("close")} onClick={props.onClose} />
      <Contact
        conversation={conversation}
        channel={known.channels.find(({ id }) => id === conversation.channel_id)?.name}
      />
      <section>
        <h3>{t("tags")}</h3>
        <Tags conversation={conversation} vocabulary={known.vocabulary} onChange={props.onChange} />
      </section>
      {conversation.contact_id && (
        <section>
          <h3>{t("leads")}</h3>
          <Leads contactId={conversation.contact_id} />
        </section>
      )}
      <section>
        <h3>{t("history")}</h3>
        <History id={conversation.id} />
      </section>
      <section>
        <h3>{t("routing")}</h3>
        <RoutingExplanation conversationId={conversation.id} />
      </section>
    </aside>
  );
}
