import { words } from "../../i18n";

// prettier-ignore
export const label = words({
  visibility_mode: ["What agents see", "O que os atendentes veem", "Qué ven los agentes"],
  claim_conflict_seconds: ["Say who claimed first", "Dizer quem assumiu antes", "Decir quién la tomó antes"],
  canonical_conversation_tags: ["Suggested tags", "Etiquetas sugeridas", "Etiquetas sugeridas"],
  "routing.mode": ["Mode", "Modo", "Modo"],
  "routing.queue_order": ["Queue order", "Ordem da fila", "Orden de la cola"],
  "routing.default_capacity": ["Default capacity", "Capacidade padrão", "Capacidad por defecto"],
  "routing.sticky": ["Prefer the previous attendant", "Preferir o atendente anterior", "Preferir al agente anterior"],
  "routing.heartbeat_timeout_seconds": ["Offline after", "Offline após", "Desconectado tras"],
  "routing.backoff_seconds": ["Retry every", "Tentar de novo a cada", "Reintentar cada"],
  "routing.max_retries": ["Retries before a notice", "Tentativas antes de avisar", "Intentos antes de avisar"],
  "routing.reassign_after_seconds": ["Release if unanswered", "Devolver se ficar sem resposta", "Devolver si queda sin respuesta"],
  "routing.release_when_offline_seconds": ["Release if offline", "Devolver se ficar offline", "Devolver si se desconecta"],
  "routing.auto_resolve_seconds": ["Resolve if quiet", "Resolver se ficar parada", "Resolver si queda inactiva"],
  "ai.enabled": ["The AI answers first", "A IA atende primeiro", "La IA atiende primero"],
  "ai.handoff_keywords": ["Words that call a person", "Palavras que chamam uma pessoa", "Palabras que llaman a una persona"],
  "ai.burst_seconds": ["Wait for more messages", "Esperar mais mensagens", "Esperar más mensajes"],
  "ai.phone_silence_seconds": ["Silence after a reply from the phone", "Silêncio após resposta pelo celular", "Silencio tras responder desde el teléfono"],
  "ai.pickup_seconds": ["Time to start", "Prazo para começar", "Plazo para empezar"],
  "ai.lease_seconds": ["Time for a turn", "Prazo de um turno", "Plazo de un turno"],
  "ai.max_lease_seconds": ["Longest turn", "Turno mais longo", "Turno más largo"],
  "ai.max_attempts": ["Attempts", "Tentativas", "Intentos"],
  "ai.retry_seconds": ["Wait after a failure", "Espera após uma falha", "Espera tras un fallo"],
  "metrics.response_target_seconds": ["Response target", "Meta de resposta", "Meta de respuesta"],
  "metrics.long_wait_seconds": ["Long wait", "Espera longa", "Espera larga"],
  name: ["Name", "Nome", "Nombre"],
  timezone: ["Time zone", "Fuso horário", "Zona horaria"],
  plan_name: ["Plan", "Plano", "Plan"],
  contact_name: ["Billing contact", "Contato de cobrança", "Contacto de facturación"],
  contact_email: ["Billing e-mail", "E-mail de cobrança", "Correo de facturación"],
});

/** A setting's place in its resource, such as `routing.mode`. */
export type Path = Parameters<typeof label>[0];

// prettier-ignore
export const effect = words<Path>({
  visibility_mode: ["Applies at once to conversations and leads, and restricts no other role.", "Vale na hora para conversas e leads, e não restringe outros papéis.", "Se aplica de inmediato a conversaciones y leads, y no restringe otros roles."],
  claim_conflict_seconds: ["For this long, someone who claims too late is told who has the conversation.", "Durante este tempo, quem tenta assumir tarde demais fica sabendo com quem a conversa está.", "Durante este tiempo, quien llega tarde a tomarla sabe quién tiene la conversación."],
  canonical_conversation_tags: ["Offered when someone tags a conversation. Others can still be typed. One per line.", "Oferecidas ao etiquetar uma conversa. Ainda dá para digitar outras. Uma por linha.", "Se ofrecen al etiquetar una conversación. Se pueden escribir otras. Una por línea."],
  "routing.mode": ["How a waiting conversation gets an attendant. The AI's handoffs are routed in every mode.", "Como uma conversa na fila ganha atendente. O que a IA repassa é distribuído em qualquer modo.", "Cómo recibe agente una conversación en cola. Lo que deriva la IA se reparte en cualquier modo."],
  "routing.queue_order": ["By the latest message, a customer who writes again goes to the back.", "Pela última mensagem, o cliente que escreve de novo vai para o fim.", "Por el último mensaje, el cliente que vuelve a escribir pasa al final."],
  "routing.default_capacity": ["The most live conversations that routing gives someone with no capacity of their own.", "O máximo de conversas que a distribuição dá a quem não tem capacidade própria.", "El máximo de conversaciones que el reparto da a quien no tiene capacidad propia."],
  "routing.sticky": ["A returning customer gets the same person, if that person is available and has room.", "O cliente que volta fica com a mesma pessoa, se ela estiver disponível e tiver vaga.", "El cliente que vuelve queda con la misma persona, si está disponible y tiene cupo."],
  "routing.heartbeat_timeout_seconds": ["Someone whose console has been closed this long gets no conversations. 0 turns it off.", "Quem está com o console fechado há este tempo não recebe conversas. 0 desliga.", "Quien lleva este tiempo con la consola cerrada no recibe conversaciones. 0 lo apaga."],
  "routing.backoff_seconds": ["The pause when nobody is free. Whoever released a conversation is skipped for it this long.", "A pausa quando ninguém está livre. Quem devolveu uma conversa não a recebe por este tempo.", "La pausa cuando nadie está libre. Quien devolvió una conversación no la recibe durante este tiempo."],
  "routing.max_retries": ["After this many, managers get a notice. The conversation keeps its place.", "Depois destas, os gerentes recebem um aviso. A conversa mantém o lugar.", "Tras estos, los gerentes reciben un aviso. La conversación conserva su lugar."],
  "routing.reassign_after_seconds": ["A conversation returns to the queue when its owner leaves the customer waiting this long. 0 is off.", "A conversa volta para a fila quando o responsável deixa o cliente esperando este tempo. 0 desliga.", "La conversación vuelve a la cola cuando su responsable deja al cliente esperando este tiempo. 0 lo apaga."],
  "routing.release_when_offline_seconds": ["Someone who is offline this long loses their conversations to the queue. 0 is off.", "As conversas de quem fica offline por este tempo voltam para a fila. 0 desliga.", "Las conversaciones de quien pasa este tiempo desconectado vuelven a la cola. 0 lo apaga."],
  "routing.auto_resolve_seconds": ["An answered conversation is resolved once nothing has been said for this long. 0 is off.", "Uma conversa respondida é resolvida depois deste tempo sem mensagens. 0 desliga.", "Una conversación respondida se resuelve tras este tiempo sin mensajes. 0 lo apaga."],
  "ai.enabled": ["New conversations start with your AI agent, which needs an API token. Turning it off queues whoever is waiting.", "Novas conversas começam com seu agente de IA, que precisa de um token de API. Ao desligar, quem espera vai para a fila.", "Las conversaciones nuevas empiezan con tu agente de IA, que necesita un token de API. Al apagarla, quien espera pasa a la cola."],
  "ai.handoff_keywords": ["A message with one of these goes to the team. Case and accents are ignored. One per line.", "Uma mensagem com uma destas vai para a equipe. Maiúsculas e acentos não contam. Uma por linha.", "Un mensaje con una de estas pasa al equipo. No importan mayúsculas ni tildes. Una por línea."],
  "ai.burst_seconds": ["The AI waits this long, to answer several messages at once.", "A IA espera este tempo, para responder a várias mensagens de uma vez.", "La IA espera este tiempo, para responder varios mensajes a la vez."],
  "ai.phone_silence_seconds": ["The AI stays out of a conversation this long after someone answers on the business's phone.", "A IA fica fora da conversa por este tempo quando alguém responde pelo celular da empresa.", "La IA no interviene durante este tiempo cuando alguien responde desde el teléfono del negocio."],
  "ai.pickup_seconds": ["If no AI agent starts on a message in this time, the conversation goes to the team.", "Se nenhum agente de IA começar a responder neste prazo, a conversa vai para a equipe.", "Si ningún agente de IA empieza a responder en este plazo, la conversación pasa al equipo."],
  "ai.lease_seconds": ["The agent must finish or ask for more within this time.", "O agente precisa terminar ou pedir mais tempo dentro deste prazo.", "El agente debe terminar o pedir más tiempo dentro de este plazo."],
  "ai.max_lease_seconds": ["No turn lasts longer, however often the agent asks for more.", "Nenhum turno dura mais que isto, mesmo que o agente peça mais tempo.", "Ningún turno dura más, aunque el agente pida más tiempo."],
  "ai.max_attempts": ["When a turn fails or runs out of time this often, the conversation goes to the team.", "Quando um turno falha ou vence este número de vezes, a conversa vai para a equipe.", "Cuando un turno falla o vence estas veces, la conversación pasa al equipo."],
  "ai.retry_seconds": ["The pause before a failed turn is tried again.", "A pausa antes de repetir um turno que falhou.", "La pausa antes de repetir un turno fallido."],
  "metrics.response_target_seconds": ["A reply within this time is on target. A change applies to past figures too.", "Uma resposta neste prazo está na meta. A mudança vale também para o passado.", "Una respuesta en este plazo cumple la meta. El cambio también se aplica al pasado."],
  "metrics.long_wait_seconds": ["A customer who is unanswered for longer counts as waiting long.", "Um cliente sem resposta por mais tempo conta como espera longa.", "Un cliente sin respuesta por más tiempo cuenta como espera larga."],
  name: ["Shown in the menu. Changing it changes nobody's sign-in.", "Aparece no menu. Mudar não altera o login de ninguém.", "Aparece en el menú. Cambiarlo no altera el acceso de nadie."],
  timezone: ["Decides where each day of the metrics begins.", "Define quando começa cada dia das métricas.", "Define cuándo empieza cada día de las métricas."],
  plan_name: ["For your records only. Balcão takes no payment.", "Só para registro. O Balcão não faz cobranças.", "Solo como registro. Balcão no realiza cobros."],
  contact_name: ["Who looks after invoices.", "Quem cuida das faturas.", "Quién se ocupa de las facturas."],
  contact_email: ["Where to reach them. Balcão sends nothing there.", "Onde falar com essa pessoa. O Balcão não envia nada para lá.", "Dónde contactar a esa persona. Balcão no envía nada allí."],
});

// prettier-ignore
export const choice = words({
  all: ["Everything", "Tudo", "Todo"],
  own_and_unassigned: ["Their own and the unassigned", "O que é seu e o que não tem responsável", "Lo suyo y lo que no tiene responsable"],
  own: ["Only their own", "Só o que é seu", "Solo lo suyo"],
  manual: ["Manual: attendants claim", "Manual: os atendentes assumem", "Manual: los agentes las toman"],
  round_robin: ["In turns", "Em rodízio", "Por turnos"],
  load: ["To the least busy", "Para o menos ocupado", "Al menos ocupado"],
  last_inbound_at: ["By the latest message", "Pela última mensagem", "Por el último mensaje"],
  waiting_since: ["By the first unanswered message", "Pela primeira mensagem sem resposta", "Por el primer mensaje sin respuesta"],
});
