import { effect, signal } from "@preact/signals";

export const LANGUAGES = { en: "English", pt: "Português", es: "Español" } as const;
export type Language = keyof typeof LANGUAGES;

const CODES = Object.keys(LANGUAGES) as Language[];
const wanted = [localStorage.getItem("language"), ...navigator.languages.map((tag) => tag.slice(0, 2))];

export const language = signal(wanted.find((code): code is Language => CODES.includes(code as Language)) ?? "en");
effect(() => void (document.documentElement.lang = language.value));

export function chooseLanguage(code: Language) {
  localStorage.setItem("language", code);
  language.value = code;
}

/** A component's texts, each in English, Portuguese and Spanish. `{name}` stands for a value. */
export function words<Key extends string>(texts: Record<Key, readonly [string, string, string]>) {
  return (key: Key, values: Record<string, string | number> = {}) =>
    (texts[key][CODES.indexOf(language.value)] ?? key).replace(
      /{(\w+)}/g,
      (_, name: string) => `${values[name] ?? ""}`,
    );
}

export const common = words({
  cancel: ["Cancel", "Cancelar", "Cancelar"],
  close: ["Close", "Fechar", "Cerrar"],
  save: ["Save", "Salvar", "Guardar"],
  saved: ["Saved", "Salvo", "Guardado"],
  edit: ["Edit", "Editar", "Editar"],
  remove: ["Remove", "Remover", "Quitar"],
  search: ["Search", "Buscar", "Buscar"],
  loading: ["Loading…", "Carregando…", "Cargando…"],
  more: ["Show more", "Mostrar mais", "Mostrar más"],
  retry: ["Try again", "Tentar de novo", "Reintentar"],
  loadFailed: ["This could not be loaded", "Não foi possível carregar", "No se pudo cargar"],
  name: ["Name", "Nome", "Nombre"],
  nobody: ["Nobody", "Ninguém", "Nadie"],
  viewer: ["Viewer", "Observador", "Observador"],
  agent: ["Agent", "Atendente", "Agente"],
  manager: ["Manager", "Gerente", "Gerente"],
  admin: ["Admin", "Administrador", "Administrador"],
});
