import type { Schemas } from "../../api/client";
import { number } from "../../format";
import { words } from "../../i18n";

export type Lead = Schemas["Lead"];
export type Pipeline = Schemas["Pipeline"];
export type Stage = Schemas["Stage"];
export type Status = NonNullable<Lead["status"]>;

export const MOST_SELECTED = 50;
export const STATUSES = ["open", "won", "lost"] as const;

export const term = words({
  pipeline: ["Pipeline", "Funil", "Embudo"],
  stage: ["Stage", "Etapa", "Etapa"],
  title: ["Title", "Título", "Título"],
  value: ["Value", "Valor", "Valor"],
  owner: ["Owner", "Responsável", "Responsable"],
  contact: ["Contact", "Contato", "Contacto"],
  tags: ["Tags", "Etiquetas", "Etiquetas"],
  tagsHint: ["Separated by commas.", "Separadas por vírgulas.", "Separadas por comas."],
  status: ["Status", "Situação", "Estado"],
  open: ["Open", "Aberto", "Abierto"],
  won: ["Won", "Ganho", "Ganado"],
  lost: ["Lost", "Perdido", "Perdido"],
  archived: ["Archived", "Arquivada", "Archivada"],
  human: ["Needs a person", "Exige uma pessoa", "Requiere una persona"],
  newLead: ["New lead", "Novo lead", "Nuevo lead"],
  newPipeline: ["New pipeline", "Novo funil", "Nuevo embudo"],
  editStages: ["Edit stages", "Editar etapas", "Editar etapas"],
  import: ["Import", "Importar", "Importar"],
  create: ["Create", "Criar", "Crear"],
});

/** A lead has no currency. */
export function amount(value: number) {
  return number(value, { minimumFractionDigits: 2, maximumFractionDigits: 2 });
}

export function inUse(pipeline: Pipeline) {
  return pipeline.stages.filter((stage) => !stage.is_archived);
}

export function splitTags(text: string) {
  return text
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
}
