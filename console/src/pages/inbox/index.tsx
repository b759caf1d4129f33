import { sectionName } from "../../shell/sections";
import { Page } from "../../ui/display";

export default function Section() {
  return <Page title={sectionName("inbox")}>{null}</Page>;
}
