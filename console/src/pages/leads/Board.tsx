import { SquareKanban } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { api, data } from "../../api/client";
import { about, useAct, usePages, useSettled } from "../../api/hooks";
import { words } from "../../i18n";
import { Empty, Loaded } from "../../ui/display";
import { BulkBar } from "./BulkBar";
import { Column } from "./Column";
import type { Filter } from "./Filters";
import { inUse, type Lead, type Pipeline, type Stage } from "./model";

// prettier-ignore
const t = words({
  moved: ["Moved to {stage}", "Movido para {stage}", "Movido a {stage}"],
  partial: ["Counts and values are of the newest {count} leads. There are more.", "Contagens e valores são dos {count} leads mais novos. Há mais.", "Los recuentos y valores son de los {count} leads más nuevos. Hay más."],
  none: ["No leads here", "Nenhum lead aqui", "No hay leads aquí"],
  noneText: ["None in this pipeline matches the filters.", "Nenhum neste funil corresponde aos filtros.", "Ninguno de este embudo coincide con los filtros."],
});

export function Board(props: { pipelines: Pipeline[]; pipeline: Pipeline; filter: Filter; writes: number }) {
  const { pipeline, filter, writes } = props;
  const wanted = {
    pipeline_id: pipeline.id,
    owner_user_id: filter.owner || undefined,
    status: filter.status === "all" ? undefined : filter.status,
    tag: useSettled(filter.tag.trim()) || undefined,
  };
  const query = usePages(
    async (page_token) => {
      const page = await data(
        api.GET("/api/v1/leads", { params: { query: { ...wanted, page_size: 200, page_token } } }),
      );
      return { items: page.leads, next: page.next_page_token };
    },
    [wanted],
    about("lead.", "pipeline.", "contact.", "member."),
  );
  useEffect(() => void (writes && query.reload()), [writes]);
  const { run } = useAct();
  const [ticked, setTicked] = useState<string[]>([]);
  // What has left the board is not acted on unseen.
  const selected = ticked.filter((id) => query.data?.some((lead) => lead.id === id));

  // A card that changes column is a new element, so the keyboard's place has to be given back.
  const followed = useRef<string>();
  useLayoutEffect(() => {
    if (followed.current && document.activeElement === document.body)
      document.getElementById(followed.current)?.focus();
  }, [query.data]);

  async function move(id: string, stage: Stage) {
    if (query.data?.find((lead) => lead.id === id)?.stage_id === stage.id) return;
    followed.current = document.activeElement?.id;
    await run(
      () => api.PATCH("/api/v1/leads/{id}", { params: { path: { id } }, body: { stage_id: stage.id } }),
      t("moved", { stage: stage.name }),
    );
    query.reload();
  }
  const leadsOf = (leads: Lead[], stage: Stage) => leads.filter((lead) => lead.stage_id === stage.id);
  return (
    <>
      <Loaded query={query}>
        {(leads) => (
          <>
            <div class="leads-board">
              {pipeline.stages
                .filter((stage) => !stage.is_archived || leadsOf(leads, stage).length)
                .map((stage) => (
                  <Column
                    key={stage.id}
                    stage={stage}
                    leads={leadsOf(leads, stage)}
                    isPartial={!!query.more}
                    before={inUse(pipeline).findLast((other) => other.position < stage.position)}
                    after={inUse(pipeline).find((other) => other.position > stage.position)}
                    selected={selected}
                    onSelect={setTicked}
                    onMove={move}
                  />
                ))}
            </div>
            {!leads.length && <Empty icon={SquareKanban} title={t("none")} text={t("noneText")} />}
            {query.more && <p class="note info">{t("partial", { count: leads.length })}</p>}
          </>
        )}
      </Loaded>
      {selected.length > 0 && (
        <BulkBar
          ids={selected}
          pipeline={pipeline}
          pipelines={props.pipelines}
          onSelect={setTicked}
          onSaved={query.reload}
        />
      )}
    </>
  );
}
