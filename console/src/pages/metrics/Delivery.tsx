import { Smartphone } from "lucide-preact";
import { api, data, type Schemas } from "../../api/client";
import { number } from "../../format";
import { words } from "../../i18n";
import { Badge, Card, Empty, Loaded, Table, type Column } from "../../ui/display";
import { percent, shareOf, useFigures, type Scope } from "./figures";

const t = words({
  title: ["Delivery by channel", "Entrega por canal", "Entrega por canal"],
  none: ["No channel is connected", "Nenhum canal conectado", "Ningún canal conectado"],
  channel: ["Channel", "Canal", "Canal"],
  sending: ["Sending", "Enviando", "Enviando"],
  sent: ["Sent", "Enviadas", "Enviados"],
  delivered: ["Delivered", "Entregues", "Entregados"],
  read: ["Read", "Lidas", "Leídos"],
  failed: ["Failed", "Falharam", "Fallidos"],
  causes: ["Causes", "Causas", "Causas"],
});

type Row = Schemas["ChannelDelivery"];

export function Delivery({ scope: { from, to } }: { scope: Scope }) {
  const query = useFigures(
    async () => (await data(api.GET("/api/v1/metrics/delivery", { params: { query: { from, to } } }))).channels,
    [from, to],
  );
  const columns: Column<Row>[] = [
    { title: t("channel"), cell: (row) => <b class="metrics-name">{row.name}</b> },
    ...(["sending", "sent", "delivered", "read", "failed"] as const).map((key) => ({
      title: t(key),
      numeric: true,
      cell: (row: Row) => (
        <span>
          {number(row[key])}
          {(key === "delivered" || key === "read") && row.sent > 0 && (
            <small class="muted"> · {percent(shareOf(row[key], row.sent))}</small>
          )}
        </span>
      ),
    })),
    {
      title: t("causes"),
      numeric: true,
      cell: ({ failures }) => (
        <span class="row end">
          {failures.map(({ error_code, count }) => (
            <Badge key={error_code} tone="danger">
              {error_code} × {number(count)}
            </Badge>
          ))}
          {!failures.length && "–"}
        </span>
      ),
    },
  ];
  return (
    <Card title={t("title")}>
      <Loaded query={query} empty={<Empty icon={Smartphone} title={t("none")} />}>
        {(rows) => <Table columns={columns} rows={rows} keyOf={(row) => row.channel_id} />}
      </Loaded>
    </Card>
  );
}
