import "./leads.css";
import { Plus, Settings2, SquareKanban, Upload } from "lucide-preact";
import { useLocation, useRoute } from "preact-iso";
import { useState } from "preact/hooks";
import { allPages, api } from "../../api/client";
import { about, useQuery } from "../../api/hooks";
import { can } from "../../api/session";
import { words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Button } from "../../ui/controls";
import { Empty, Loaded, Page } from "../../ui/display";
import { Board } from "./Board";
import { Filters, type Filter } from "./Filters";
import { ImportDialog } from "./ImportDialog";
import { LeadDialog, NewLeadDialog } from "./LeadDialog";
import { term } from "./model";
import { NewPipelineDialog } from "./NewPipelineDialog";
import { StagesDialog } from "./StagesDialog";

// prettier-ignore
const t = words({
  none: ["There is no pipeline yet", "Ainda não há funil", "Aún no hay ningún embudo"],
  noneText: ["A pipeline lists the stages of a sale. A manager makes the first one.", "Um funil lista as etapas de uma venda. Um gerente cria o primeiro.", "Un embudo enumera las etapas de una venta. Un gerente crea el primero."],
});

export default function Section() {
  const leadId = useRoute().params.id;
  const { route } = useLocation();
  const query = useQuery(
    () =>
      allPages(
        (query) => api.GET("/api/v1/pipelines", { params: { query } }),
        (page) => page.pipelines,
      ),
    [],
    about("pipeline."),
  );
  const [chosen, setChosen] = useState(localStorage.getItem("pipeline"));
  const [filter, setFilter] = useState<Filter>({ owner: "", status: "open", tag: "" });
  const [dialog, show] = useState<"lead" | "import" | "stages" | "pipeline">();
  // Counts this page's own writes, so that they show even while the live feed is down.
  const [writes, setWrites] = useState(0);
  const pipelines = query.data ?? [];
  const pipeline = pipelines.find(({ id }) => id === chosen) ?? pipelines[0];
  const onClose = () => show(undefined);
  function onSaved() {
    setWrites((count) => count + 1);
    query.reload();
  }
  function choose(id: string) {
    localStorage.setItem("pipeline", id);
    setChosen(id);
    query.reload();
  }

  const newPipeline = can("create_pipeline") && (
    <Button icon={Plus} onClick={() => show("pipeline")}>
      {term("newPipeline")}
    </Button>
  );
  const actions = pipeline && (
    <>
      {newPipeline}
      {can("update_stage") && (
        <Button icon={Settings2} onClick={() => show("stages")}>
          {term("editStages")}
        </Button>
      )}
      {can("import_lead_file") && (
        <Button icon={Upload} onClick={() => show("import")}>
          {term("import")}
        </Button>
      )}
      {can("create_lead") && (
        <Button kind="primary" icon={Plus} onClick={() => show("lead")}>
          {term("newLead")}
        </Button>
      )}
    </>
  );
  return (
    <div class="leads-page">
      <Page title={sectionName("leads")} actions={actions}>
        <Loaded
          query={query}
          empty={
            <Empty icon={SquareKanban} title={t("none")} text={t("noneText")}>
              {newPipeline}
            </Empty>
          }
        >
          {() =>
            pipeline && (
              <>
                <Filters
                  pipelines={pipelines}
                  pipeline={pipeline}
                  onPipeline={choose}
                  filter={filter}
                  onChange={setFilter}
                />
                <Board key={pipeline.id} pipelines={pipelines} pipeline={pipeline} filter={filter} writes={writes} />
              </>
            )
          }
        </Loaded>
      </Page>
      {dialog === "pipeline" && <NewPipelineDialog onCreated={choose} onClose={onClose} />}
      {pipeline && dialog === "lead" && (
        <NewLeadDialog pipelines={pipelines} pipeline={pipeline} onSaved={onSaved} onClose={onClose} />
      )}
      {pipeline && dialog === "import" && <ImportDialog pipeline={pipeline} onSaved={onSaved} onClose={onClose} />}
      {pipeline && dialog === "stages" && <StagesDialog pipeline={pipeline} onSaved={onSaved} onClose={onClose} />}
      {leadId && query.data && (
        <LeadDialog
          key={leadId}
          id={leadId}
          pipelines={pipelines}
          onSaved={onSaved}
          onClose={() => route("/app/leads")}
        />
      )}
    </div>
  );
}
