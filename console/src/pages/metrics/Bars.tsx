import { number } from "../../format";

/** Horizontal bars on one scale. The names and values are text, so the drawing is hidden from screen readers. */
export function Bars({ bars }: { bars: { key: string; name: string; value: number; note?: string }[] }) {
  const most = Math.max(1, ...bars.map((bar) => bar.value));
  return (
    <ul class="metrics-bars">
      {bars.map(({ key, name, value, note }) => (
        <li key={key}>
          <span class="clip" title={name}>
            {name}
          </span>
          <svg height={18} aria-hidden>
            <rect width={`${(100 * value) / most}%`} height={18} rx={3} />
          </svg>
          <b class="numeric">{number(value)}</b>
          {note && <small>{note}</small>}
        </li>
      ))}
    </ul>
  );
}
