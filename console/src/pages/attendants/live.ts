import { useEffect } from "preact/hooks";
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

/** Shifts start, heartbeats lapse and estimates drift with no event to say so. */
export function useRefresh(reload: () => void) {
  useEffect(() => {
    const timer = setInterval(reload, 30_000);
    return () => clearInterval(timer);
  }, []);
}
