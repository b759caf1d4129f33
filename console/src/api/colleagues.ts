import { allPages, api } from "./client";
import { about, useQuery } from "./hooks";

/** Everyone who is or was a member, by name. */
export function useColleagues() {
  const query = useQuery(
    () =>
      allPages(
        (query) => api.GET("/api/v1/colleagues", { params: { query } }),
        (page) => page.colleagues,
      ),
    [],
    about("member."),
  );
  const all = (query.data ?? []).toSorted((a, b) => a.name.localeCompare(b.name));
  return {
    attendants: all.filter((one) => one.is_attendant),
    nameOf: (userId: string | null | undefined) => all.find((one) => one.user_id === userId)?.name,
  };
}
