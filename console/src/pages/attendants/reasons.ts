import { words } from "../../i18n";

// prettier-ignore
export const waitReason = words({
  blocked: ["The contact opted out, so it is not routed.", "O contato pediu para não receber mensagens, então ela não é distribuída.", "El contacto pidió no recibir mensajes, así que no se asigna."],
  manual_mode: ["Routing is manual: someone has to claim it.", "A distribuição é manual: alguém precisa assumi-la.", "La asignación es manual: alguien tiene que tomarla."],
  nobody_on_duty: ["Nobody is on duty.", "Ninguém está de plantão.", "Nadie está de turno."],
  everyone_at_capacity: ["Everyone on duty is at capacity.", "Todos de plantão estão no limite.", "Todos los de turno están al límite."],
  just_released: ["The only ones with room have just released it.", "Quem tem vaga acabou de devolvê-la.", "Quienes tienen cupo acaban de soltarla."],
  behind_others: ["The free slots are going to earlier conversations.", "As vagas estão indo para conversas anteriores.", "Los cupos libres van a conversaciones anteriores."],
  being_assigned: ["It is about to be assigned.", "Ela está prestes a ser distribuída.", "Está a punto de asignarse."],
});
