import { KeyRound, Plus } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, data, type Schemas } from "../../api/client";
import { usePages, usePolling } from "../../api/hooks";
import { can } from "../../api/session";
import { dateTime, now } from "../../format";
import { common, words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Button } from "../../ui/controls";
import { Badge, Card, Empty, Loaded, Page, Table, type Column } from "../../ui/display";
import { FormDialog } from "../../ui/forms";
import { toast } from "../../ui/toasts";
import { NewToken, t as fields } from "./NewToken";

type Token = Schemas["ApiToken"];

// prettier-ignore
const t = words({
  lead: ["How scripts, other systems and AI agents reach the API.", "Como scripts, outros sistemas e agentes de IA acessam a API.", "Cómo acceden a la API los scripts, otros sistemas y agentes de IA."],
  none: ["No tokens yet", "Nenhum token ainda", "Aún no hay tokens"],
  noneText: ["Make one for each system, so that each can be revoked alone.", "Crie um para cada sistema, para poder revogar cada um em separado.", "Crea uno para cada sistema, para poder revocarlos por separado."],
  role: ["Role", "Papel", "Rol"],
  made: ["Made", "Criado", "Creado"],
  expired: ["Expired", "Expirou", "Caducó"],
  actions: ["Actions", "Ações", "Acciones"],
  revoke: ["Revoke", "Revogar", "Revocar"],
  revokeOne: ["Revoke {name}", "Revogar {name}", "Revocar {name}"],
  effect: ["Whatever uses this token is refused from its next request. This cannot be undone.", "Quem usa este token é recusado já na próxima chamada. Não dá para desfazer.", "Lo que use este token será rechazado desde su próxima llamada. No se puede deshacer."],
  aiEffect: ["With no other AI agent, its conversations go to the team once their turns time out.", "Sem outro agente de IA, as conversas dele passam para a equipe quando o prazo de resposta vence.", "Sin otro agente de IA, sus conversaciones pasan al equipo cuando vence el plazo de respuesta."],
  revoked: ["Token revoked", "Token revogado", "Token revocado"],
});

export default function Tokens() {
  const [open, setOpen] = useState<Token | "new">();
  const tokens = usePages(async (page_token) => {
    const page = await data(api.GET("/api/v1/tokens", { params: { query: { page_token } } }));
    return { items: page.tokens, next: page.next_page_token };
  }, []);
  usePolling(tokens);
  function close() {
    setOpen(undefined);
    tokens.reload();
  }
  const columns: Column<Token>[] = [
    { title: common("name"), cell: ({ name }) => <strong style={{ overflowWrap: "anywhere" }}>{name}</strong> },
    {
      title: fields("kind"),
      cell: ({ kind }) => kind && <Badge tone={kind === "ai" ? "ai" : "neutral"}>{fields(kind)}</Badge>,
    },
    { title: t("role"), cell: ({ role }) => role && common(role) },
    {
      title: fields("access"),
      cell: ({ scopes }) => fields(scopes.length > 1 ? "both" : (scopes[0] as "read" | "write")),
    },
    { title: t("made"), cell: (token) => <span class="muted">{dateTime(token.created_at)}</span> },
    { title: fields("expires"), cell: (token) => <Expiry at={token.expires_at} /> },
    {
      title: t("actions"),
      cell: (token) =>
        can("revoke_api_token") && (
          <Button aria-label={t("revokeOne", { name: token.name })} onClick={() => setOpen(token)}>
            {t("revoke")}
          </Button>
        ),
    },
  ];
  const make = can("create_api_token") && (
    <Button kind="primary" icon={Plus} onClick={() => setOpen("new")}>
      {fields("make")}
    </Button>
  );
  return (
    <Page title={sectionName("tokens")} lead={t("lead")} actions={make}>
      <Card>
        <Loaded query={tokens} empty={<Empty icon={KeyRound} title={t("none")} text={t("noneText")} />}>
          {(rows) => <Table columns={columns} rows={rows} keyOf={(token) => token.id} />}
        </Loaded>
      </Card>
      {open === "new" ? <NewToken onClose={close} /> : open && <Revoke token={open} onClose={close} />}
    </Page>
  );
}

function Expiry({ at }: { at: string | null }) {
  if (at && Date.parse(at) <= now.value) return <Badge tone="danger">{t("expired")}</Badge>;
  return <span class="muted">{at ? dateTime(at) : fields("never")}</span>;
}

function Revoke({ token: { id, name, kind }, onClose }: { token: Token; onClose: () => void }) {
  async function submit() {
    await api.DELETE("/api/v1/tokens/{id}", { params: { path: { id } } });
    toast(t("revoked"));
  }
  return (
    <FormDialog title={t("revokeOne", { name })} submit={t("revoke")} danger onSubmit={submit} onClose={onClose}>
      <p>{t("effect")}</p>
      {kind === "ai" && <p class="note warning">{t("aiEffect")}</p>}
    </FormDialog>
  );
}
