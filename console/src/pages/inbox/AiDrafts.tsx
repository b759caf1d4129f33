import { Sparkles } from "lucide-preact";
import { api, data } from "../../api/client";
import { useAct, useQuery } from "../../api/hooks";
import { can } from "../../api/session";
import { words } from "../../i18n";
import { Button } from "../../ui/controls";
import { within, type Conversation } from "./model";

const t = words({
  title: ["The AI suggests this reply", "A IA sugere esta resposta", "La IA sugiere esta respuesta"],
  approve: ["Approve and send", "Aprovar e enviar", "Aprobar y enviar"],
  discard: ["Discard", "Descartar", "Descartar"],
});

export function AiDrafts({ conversation }: { conversation: Conversation }) {
  const { busy, run } = useAct();
  const params = { path: { conversation_id: conversation.id }, query: { status: "pending" as const } };
  const pending = useQuery(
    () => data(api.GET("/api/v1/conversations/{conversation_id}/drafts", { params })),
    [conversation.id],
    within(conversation.id, "draft.", "message.moved"),
  );
  async function decide(id: string, act: "approve" | "discard") {
    await run(() => api.POST(`/api/v1/drafts/{id}/${act}`, { params: { path: { id } }, body: {} }));
    pending.reload();
  }
  if (!pending.data?.drafts.length) return null;
  return (
    <ul class="inbox-drafts">
      {pending.data.drafts.toReversed().map(({ id, body }) => (
        <li key={id}>
          <h3 class="row tight">
            <Sparkles size={14} aria-hidden /> {t("title")}
          </h3>
          <p class="inbox-text">{body}</p>
          {can("approve_draft") && (
            <div class="row end">
              <Button kind="quiet" disabled={busy} onClick={() => decide(id, "discard")}>
                {t("discard")}
              </Button>
              <Button disabled={busy} onClick={() => decide(id, "approve")}>
                {t("approve")}
              </Button>
            </div>
          )}
        </li>
      ))}
    </ul>
  );
}
