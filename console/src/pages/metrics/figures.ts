import { useEffect, useRef } from "preact/hooks";
import { api, data } from "../../api/client";
import { useQuery } from "../../api/hooks";
import { number } from "../../format";

export interface Scope {
  from: string;
  to?: string;
  owner_user_id?: string;
}

// Reports are costly and trail their events by a moment, so one late fetch answers a burst.
const SETTLE_MS = 3000;
// Every organization shares the reports' few connections.
const GAP_MS = 30_000;

export function useFigures<T>(load: () => Promise<T>, inputs: readonly unknown[]) {
  const timer = useRef<number>();
  const nextAt = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  const query = useQuery(load, inputs, (): boolean => {
    const refetch = () => {
      timer.current = undefined;
      nextAt.current = Date.now() + GAP_MS;
      query.reload();
    };
    timer.current ??= window.setTimeout(refetch, Math.max(SETTLE_MS, nextAt.current - Date.now()));
    return false;
  });
  return query;
}

export async function loadReport(query: Scope) {
  const [fixed, service, daily] = await Promise.all([
    data(api.GET("/api/v1/metrics/attendants", { params: { query } })),
    data(api.GET("/api/v1/metrics/service", { params: { query } })),
    data(api.GET("/api/v1/metrics/daily", { params: { query } })),
  ]);
  return { fixed, service, days: daily.days };
}

export type Report = Awaited<ReturnType<typeof loadReport>>;

export function percent(share: number | null | undefined) {
  return share == null ? "–" : number(share, { style: "percent" });
}

export function shareOf(part: number, whole: number) {
  return whole ? part / whole : null;
}
