import { useEffect, useRef, useState } from "preact/hooks";
import { language } from "../i18n";
import { toast } from "../ui/toasts";
import { ApiError } from "./client";
import { explain } from "./errors";
import { onEvent, type LiveEvent } from "./live";

// A busy desk sends many events a second, and one fetch can answer them all.
const REFETCH_GAP_MS = 250;
const RETRY_MS = 5000;

export interface Query<T> {
  /** Undefined until the first answer. It stays while a newer one loads. */
  data: T | undefined;
  error: unknown;
  reload: () => void;
}

/** Loads now, when `inputs` change, on each live event that `refetchOn` accepts, and when the stream (re)starts. */
export function useQuery<T>(
  load: () => Promise<T>,
  inputs: readonly unknown[],
  refetchOn?: (event: LiveEvent) => boolean,
): Query<T> {
  const key = JSON.stringify([inputs, language.value]);
  const [state, setState] = useState<{ key: string; data?: T; error?: unknown }>({ key });
  const latest = useRef({ load, refetchOn, reload: () => {} });
  Object.assign(latest.current, { load, refetchOn });

  useEffect(() => {
    let isCurrent = true;
    let isRunning = false;
    let isWanted = false;
    let soon: ReturnType<typeof setTimeout> | undefined;
    // One request at a time, so that an older answer never replaces a newer one.
    async function reload() {
      isWanted = true;
      if (isRunning) return;
      isRunning = true;
      while (isWanted && isCurrent) {
        isWanted = false;
        try {
          const data = await latest.current.load();
          if (isCurrent) setState({ key, data });
        } catch (error) {
          // What the caller may no longer see must go. An outage leaves what is on screen.
          const isRefused = error instanceof ApiError && [403, 404].includes(error.status);
          if (isCurrent)
            setState((old) => ({ key, error, data: old.key === key && !isRefused ? old.data : undefined }));
          // The event that asked for this will not come again.
          if (!(error instanceof ApiError) || [0, 429].includes(error.status) || error.status >= 500) {
            clearTimeout(soon);
            soon = setTimeout(reload, RETRY_MS);
          }
        }
        if (isWanted) await new Promise((resolve) => setTimeout(resolve, REFETCH_GAP_MS));
      }
      isRunning = false;
    }
    latest.current.reload = () => void reload();
    void reload();
    const unsubscribe = onEvent((event) => {
      if (!event.type.startsWith("stream.") && !latest.current.refetchOn?.(event)) return;
      // After the render that the event causes, which may remove this query along with what it may no longer see.
      clearTimeout(soon);
      soon = setTimeout(reload);
    });
    return () => {
      isCurrent = false;
      unsubscribe();
    };
  }, [key]);

  const shown = state.key === key ? state : undefined;
  return { data: shown?.data, error: shown?.error, reload: () => latest.current.reload() };
}

export interface Paged<Item> extends Query<Item[]> {
  /** Undefined on the last page. */
  more: (() => void) | undefined;
}

/** The same for a list. A refetch loads again as many pages as are showing. */
export function usePages<Item>(
  load: (page_token: string | undefined) => Promise<{ items: Item[]; next: string | null }>,
  inputs: readonly unknown[],
  refetchOn?: (event: LiveEvent) => boolean,
): Paged<Item> {
  const depth = useRef({ key: "", pages: 1 });
  const key = JSON.stringify(inputs);
  if (depth.current.key !== key) depth.current = { key, pages: 1 };
  const query = useQuery(
    async () => {
      const all = await load(undefined);
      for (let pages = 1; all.next && pages < depth.current.pages; pages++) {
        const page = await load(all.next);
        all.items = [...all.items, ...page.items];
        all.next = page.next;
      }
      return all;
    },
    inputs,
    refetchOn,
  );
  const more = () => {
    depth.current.pages += 1;
    query.reload();
  };
  return { ...query, data: query.data?.items, more: query.data?.next ? more : undefined };
}

/** For a button: `run` shows a refusal as a toast, and resolves to whether the act succeeded. */
export function useAct() {
  const [busy, setBusy] = useState(false);
  async function run(act: () => Promise<unknown>, done?: string) {
    setBusy(true);
    try {
      await act();
      if (done) toast(done);
      return true;
    } catch (error) {
      toast(explain(error), "danger");
      return false;
    } finally {
      setBusy(false);
    }
  }
  return { busy, run };
}

/** Matches events by the start of their type, as in `about("lead.", "pipeline.")`. */
export function about(...prefixes: string[]) {
  return (event: LiveEvent) => prefixes.some((prefix) => event.type.startsWith(prefix));
}

/** `value`, once it has stopped changing. For search boxes. */
export function useSettled<T>(value: T, ms = 250) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}

/** For what the live feed does not carry, such as tokens and the audit log. It rests while the tab is hidden. */
export function usePolling(query: { reload: () => void }, ms = 15_000) {
  useEffect(() => {
    const timer = setInterval(() => document.hidden || query.reload(), ms);
    return () => clearInterval(timer);
  }, [ms]);
}
