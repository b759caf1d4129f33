import { allPages, api, data } from "../../api/client";
import { about, usePages, useQuery } from "../../api/hooks";
import { number } from "../../format";
import { words } from "../../i18n";
import { Badge, Loaded } from "../../ui/display";

const t = words({
  none: ["This contact has no leads.", "Este contato não tem leads.", "Este contacto no tiene leads."],
  open: ["Open", "Aberto", "Abierto"],
  won: ["Won", "Ganho", "Ganado"],
  lost: ["Lost", "Perdido", "Perdido"],
});
const TONES = { open: "info", won: "good", lost: "neutral" } as const;

export function Leads({ contactId: contact_id }: { contactId: string }) {
  const leads = usePages(
    async (page_token) => {
      const page = await data(
        api.GET("/api/v1/leads", { params: { query: { contact_id, page_size: 5, page_token } } }),
      );
      return { items: page.leads, next: page.next_page_token };
    },
    [contact_id],
    about("lead."),
  );
  const hasLeads = !!leads.data?.length;
  const loadStages = () =>
    allPages(
      (query) => api.GET("/api/v1/pipelines", { params: { query } }),
      (page) => page.pipelines.flatMap((pipeline) => pipeline.stages),
    );
  const stages = useQuery(async () => (hasLeads ? loadStages() : []), [hasLeads], about("pipeline.")).data;
  return (
    <Loaded query={leads} empty={<p class="muted">{t("none")}</p>}>
      {(all) =>
        all.map((lead) => (
          <a key={lead.id} class="inbox-lead" href={`/app/leads/${lead.id}`}>
            <strong class="clip">{lead.title}</strong>
            <span class="row">
              <Badge tone={TONES[lead.status ?? "open"]}>
                {(lead.status === "open" && stages?.find(({ id }) => id === lead.stage_id)?.name) ||
                  t(lead.status ?? "open")}
              </Badge>
              {lead.value !== null && <small>{number(lead.value, { minimumFractionDigits: 2 })}</small>}
              <small class="grow clip numeric">{lead.owner_name}</small>
            </span>
          </a>
        ))
      }
    </Loaded>
  );
}
