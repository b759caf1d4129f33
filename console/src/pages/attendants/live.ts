import { about } from "../../api/hooks";

/** Whatever can change the queue or someone's load. */
export const movesTheQueue = about(
  "conversation.",
  "attendant.",
  "member.",
  "settings.",
  "contact.",
  "message.received",
  "ai.handoff",
);
