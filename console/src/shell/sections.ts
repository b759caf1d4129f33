import {
  Bell,
  ChartColumn,
  Headset,
  Inbox,
  KeyRound,
  ScrollText,
  Settings,
  Smartphone,
  SquareKanban,
  Users,
} from "lucide-preact";
import { lazy } from "preact-iso";
import { words } from "../i18n";

export const sectionName = words({
  inbox: ["Inbox", "Conversas", "Bandeja"],
  leads: ["Leads", "Leads", "Leads"],
  attendants: ["Attendants", "Atendentes", "Agentes"],
  notices: ["Notices", "Avisos", "Avisos"],
  metrics: ["Metrics", "Métricas", "Métricas"],
  team: ["Team", "Equipe", "Equipo"],
  channels: ["Channels", "Canais", "Canales"],
  tokens: ["API tokens", "Tokens de API", "Tokens de API"],
  settings: ["Settings", "Configurações", "Ajustes"],
  audit: ["Audit log", "Auditoria", "Auditoría"],
});

/** In the menu's order. Each is at `/app/<key>`, with an optional `/<id>`, for whoever may do what it `needs`. */
export const SECTIONS = [
  { key: "inbox", icon: Inbox, needs: "list_conversations", page: lazy(() => import("../pages/inbox")) },
  { key: "leads", icon: SquareKanban, needs: "list_leads", page: lazy(() => import("../pages/leads")) },
  { key: "attendants", icon: Headset, needs: "list_attendants", page: lazy(() => import("../pages/attendants")) },
  { key: "notices", icon: Bell, needs: "list_notices", page: lazy(() => import("../pages/notices")) },
  { key: "metrics", icon: ChartColumn, needs: "get_attendant_metrics", page: lazy(() => import("../pages/metrics")) },
  { key: "team", icon: Users, needs: "list_members", page: lazy(() => import("../pages/team")) },
  { key: "channels", icon: Smartphone, needs: "list_channels", page: lazy(() => import("../pages/channels")) },
  { key: "tokens", icon: KeyRound, needs: "list_api_tokens", page: lazy(() => import("../pages/tokens")) },
  { key: "settings", icon: Settings, needs: "get_settings", page: lazy(() => import("../pages/settings")) },
  { key: "audit", icon: ScrollText, needs: "list_audit_entries", page: lazy(() => import("../pages/audit")) },
] as const;
