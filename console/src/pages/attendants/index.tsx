import "./attendants.css";
import { words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Page } from "../../ui/display";
import { Queue, QueueFigures } from "./Queue";
import { Roster } from "./Roster";

const t = words({
  lead: [
    "Who can take a conversation, and who is waiting.",
    "Quem pode atender, e quem está esperando.",
    "Quién puede atender, y quién está esperando.",
  ],
});

export default function Section() {
  return (
    <Page title={sectionName("attendants")} lead={t("lead")}>
      <QueueFigures />
      <Roster />
      <Queue />
    </Page>
  );
}
