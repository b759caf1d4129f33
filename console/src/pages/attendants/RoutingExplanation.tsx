import "./routing.css";
import { api, data, type Schemas } from "../../api/client";
import { useColleagues } from "../../api/colleagues";
import { useQuery, usePolling } from "../../api/hooks";
import { dateTime, duration, since } from "../../format";
import { words } from "../../i18n";
import { Loaded } from "../../ui/display";
import { movesTheQueue } from "./live";
import { waitReason } from "./reasons";

// prettier-ignore
const t = words({
  place: ["Number {position} in the queue, for {wait}.", "Número {position} na fila, há {wait}.", "Número {position} en la cola, desde hace {wait}."],
  estimate: ["About {wait} to go.", "Falta cerca de {wait}.", "Falta cerca de {wait}."],
  nextChance: ["Next chance: {moment}.", "Próxima chance: {moment}.", "Próxima oportunidad: {moment}."],
  retries: ["Retries so far: {count}.", "Novas tentativas até agora: {count}.", "Reintentos hasta ahora: {count}."],
  nothing: ["Routing has not assigned this conversation.", "Esta conversa não passou pela distribuição automática.", "Esta conversación no pasó por la asignación automática."],
  someone: ["A former member", "Um ex-membro", "Un exmiembro"],
  load: ["{live} of {capacity} conversations", "{live} de {capacity} conversas", "{live} de {capacity} conversaciones"],
  round_robin: ["{name} got it, as the next in the rotation.", "Foi para {name}, que era a vez no rodízio.", "Fue para {name}, a quien le tocaba en la rotación."],
  byLoad: ["{name} got it, with the lowest load.", "Foi para {name}, que tinha a menor carga.", "Fue para {name}, que tenía la menor carga."],
  sticky: ["{name} got it, having served this contact last.", "Foi para {name}, que atendeu este contato por último.", "Fue para {name}, que atendió a este contacto la última vez."],
  target: ["{name} got it, as the handoff asked.", "Foi para {name}, como o repasse pediu.", "Fue para {name}, como pidió el traspaso."],
  pruned: ["{name} got it. The details are no longer kept.", "Foi para {name}. Os detalhes não estão mais guardados.", "Fue para {name}. Los detalles ya no se guardan."],
});

// prettier-ignore
const stands = words({
  unavailable: ["is not available.", "não está disponível.", "no está disponible."],
  offline: ["is offline.", "está offline.", "está sin conexión."],
  off_shift: ["is off shift.", "está fora do horário.", "está fuera de turno."],
  at_capacity: ["is at capacity.", "está no limite.", "está al límite."],
  just_released: ["has just released it.", "acabou de devolvê-la.", "acaba de soltarla."],
  eligible: ["has room.", "tem vaga.", "tiene cupo."],
});

// prettier-ignore
const stood = words({
  chosen: ["was chosen.", "recebeu a conversa.", "recibió la conversación."],
  unavailable: ["was not available.", "não estava disponível.", "no estaba disponible."],
  offline: ["was offline.", "estava offline.", "estaba sin conexión."],
  off_shift: ["was off shift.", "estava fora do horário.", "estaba fuera de turno."],
  at_capacity: ["was at capacity.", "estava no limite.", "estaba al límite."],
  just_released: ["had just released it.", "tinha acabado de devolvê-la.", "acababa de soltarla."],
  not_preferred: ["had room, but another was preferred.", "tinha vaga, mas outra pessoa tinha preferência.", "tenía cupo, pero otra persona tenía preferencia."],
  higher_load: ["had a higher load.", "tinha carga maior.", "tenía más carga."],
  later_in_rotation: ["came later in the rotation.", "vinha depois no rodízio.", "venía después en la rotación."],
  eligible: ["had room.", "tinha vaga.", "tenía cupo."],
});

type Verdict = NonNullable<Schemas["Candidate"]["verdict"]>;

/** Why a conversation waits, and why routing gave it to whom it did. */
export function RoutingExplanation({ conversationId }: { conversationId: string }) {
  const query = useQuery(
    () => data(api.GET("/api/v1/conversations/{id}/routing", { params: { path: { id: conversationId } } })),
    [conversationId],
    // Other conversations and people matter only to one that is waiting.
    (event): boolean => movesTheQueue(event) && (event.conversation_id === conversationId || !!query.data?.wait),
  );
  // Shifts start, heartbeats lapse and estimates drift with no event to say so.
  usePolling(query, 30_000);
  return (
    <Loaded query={query}>
      {({ wait, decisions }) => (
        <div class="routing">
          {wait?.entry && <Waiting wait={wait} entry={wait.entry} />}
          {decisions.length > 0 && <Decisions decisions={decisions} />}
          {!wait && !decisions.length && <p class="muted">{t("nothing")}</p>}
        </div>
      )}
    </Loaded>
  );
}

function Waiting({ wait, entry }: { wait: Schemas["Wait"]; entry: Schemas["QueueEntry"] }) {
  const waited = entry.queued_since ? since(entry.queued_since) : duration(entry.waiting_seconds);
  const sentences = [
    t("place", { position: entry.position, wait: waited }),
    entry.estimated_wait_seconds !== null && t("estimate", { wait: duration(entry.estimated_wait_seconds) }),
    wait.next_chance_at && t("nextChance", { moment: dateTime(wait.next_chance_at) }),
    wait.retries > 0 && t("retries", { count: wait.retries }),
  ];
  const say = (verdict: Verdict) =>
    verdict === "chosen" || verdict === "not_preferred" || verdict === "higher_load" || verdict === "later_in_rotation"
      ? stands("eligible")
      : stands(verdict);
  return (
    <div>
      <p class="note warning">
        {entry.reason && <strong>{waitReason(entry.reason)} </strong>}
        {sentences.filter(Boolean).join(" ")}
      </p>
      <Candidates candidates={wait.candidates} say={say} />
    </div>
  );
}

function Decisions({ decisions }: { decisions: Schemas["Decision"][] }) {
  const { nameOf } = useColleagues();
  return decisions.map(({ user_id, created_at, basis, candidates }, place) => (
    <details key={created_at} open={place === 0}>
      <summary>
        {t(basis === "load" ? "byLoad" : (basis ?? "pruned"), {
          name: candidates[0]?.name ?? nameOf(user_id) ?? t("someone"),
        })}
        <small class="muted">{dateTime(created_at)}</small>
      </summary>
      <Candidates candidates={candidates} say={stood} />
    </details>
  ));
}

function Candidates({ candidates, say }: { candidates: Schemas["Candidate"][]; say: (verdict: Verdict) => string }) {
  return (
    <ul>
      {candidates.map(({ user_id, name, verdict, live_conversations: live, capacity }) => (
        <li key={user_id} data-verdict={verdict}>
          <span class="grow">
            <b>{name}</b> {verdict && say(verdict)}
          </span>
          <small class="muted numeric" title={t("load", { live, capacity })}>
            {live}/{capacity}
          </small>
        </li>
      ))}
    </ul>
  );
}
