import "./team.css";
import { KeyRound, SearchX, ShieldCheck, UserMinus, UserPlus } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { useState } from "preact/hooks";
import { allPages, api, type Schemas } from "../../api/client";
import { about, usePolling, useQuery } from "../../api/hooks";
import { can, myId } from "../../api/session";
import { dateTime } from "../../format";
import { common, words } from "../../i18n";
import { sectionName } from "../../shell/sections";
import { Button } from "../../ui/controls";
import { Avatar, Badge, Card, Empty, Loaded, Page, Table, type Column } from "../../ui/display";
import { AddMember, ChangeRole, RemoveMember, ResetPassword, t as acts, type MemberProps } from "./dialogs";

type Member = Schemas["Member"];

// prettier-ignore
const t = words({
  lead: ["Who can sign in, and what each may do.", "Quem pode entrar, e o que cada um pode fazer.", "Quién puede entrar, y qué puede hacer cada uno."],
  member: ["Member", "Membro", "Miembro"],
  role: ["Role", "Papel", "Rol"],
  since: ["Added", "Entrada", "Alta"],
  actions: ["Actions", "Ações", "Acciones"],
  you: ["You", "Você", "Tú"],
  noMatch: ["Nobody matches", "Ninguém encontrado", "Nadie coincide"],
});
const TONES = { viewer: "neutral", agent: "good", manager: "info", admin: "warning" } as const;
const ACTS = [
  { key: "changeRole", needs: "change_role", icon: ShieldCheck, Dialog: ChangeRole },
  { key: "reset", needs: "reset_password", icon: KeyRound, Dialog: ResetPassword },
  { key: "remove", needs: "remove_member", icon: UserMinus, Dialog: RemoveMember },
] as const;

export default function Team() {
  const [search, setSearch] = useState("");
  const [isAdding, setAdding] = useState(false);
  const [open, setOpen] = useState<{ Dialog: FunctionComponent<MemberProps>; member: Member }>();
  const team = useQuery(
    () =>
      allPages(
        (query) => api.GET("/api/v1/team", { params: { query } }),
        (page) => page.members,
      ),
    [],
    about("member."),
  );
  usePolling(team);
  function close() {
    setAdding(false);
    setOpen(undefined);
    team.reload();
  }
  const allowed = ACTS.filter(({ needs }) => can(needs));
  const actions = (member: Member) => (
    <div class="row tight">
      {allowed.map(({ key, icon, Dialog }) => (
        <Button
          key={key}
          kind="quiet"
          icon={icon}
          label={acts(key, { name: member.name })}
          onClick={() => setOpen({ Dialog, member })}
        />
      ))}
    </div>
  );
  const columns: Column<Member>[] = [
    { title: t("member"), cell: (member) => <Person member={member} /> },
    { title: t("role"), cell: ({ role }) => role && <Badge tone={TONES[role]}>{common(role)}</Badge> },
    { title: t("since"), cell: (member) => <span class="muted clip">{dateTime(member.created_at)}</span> },
    ...(allowed.length ? [{ title: t("actions"), cell: actions }] : []),
  ];
  const found = team.data?.filter(({ name, email }) =>
    `${name} ${email}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const add = can("create_member") && (
    <Button kind="primary" icon={UserPlus} onClick={() => setAdding(true)}>
      {acts("add")}
    </Button>
  );
  return (
    <Page title={sectionName("team")} lead={t("lead")} actions={add}>
      <Card>
        <input
          class="team-search"
          type="search"
          aria-label={common("search")}
          placeholder={common("search")}
          onInput={(event) => setSearch(event.currentTarget.value)}
        />
        <Loaded query={{ ...team, data: found }} empty={<Empty icon={SearchX} title={t("noMatch")} />}>
          {(members) => <Table columns={columns} rows={members} keyOf={(member) => member.user_id} />}
        </Loaded>
      </Card>
      {isAdding && <AddMember onClose={close} />}
      {open && <open.Dialog member={open.member} onClose={close} />}
    </Page>
  );
}

function Person({ member }: { member: Member }) {
  return (
    <div class="team-person">
      <Avatar name={member.name} />
      <div>
        <strong>{member.name}</strong> {member.user_id === myId() && <Badge>{t("you")}</Badge>}
        <p class="muted">{member.email}</p>
      </div>
    </div>
  );
}
