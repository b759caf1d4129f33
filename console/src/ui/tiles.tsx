import "./tiles.css";

export interface Tile {
  label: string;
  value: string;
  note?: string;
}

/** Headline figures. `plain` is for inside a card. */
export function Tiles({ tiles, plain }: { tiles: Tile[]; plain?: boolean }) {
  return (
    <dl class={`tiles ${plain ? "plain" : ""}`}>
      {tiles.map(({ label, value, note }) => (
        <div key={label} class={plain ? "" : "card"}>
          <dt>{label}</dt>
          <dd>
            <strong>{value}</strong>
            {note && <small>{note}</small>}
          </dd>
        </div>
      ))}
    </dl>
  );
}
