"""What Prometheus is told of the outbox, over all organizations."""

from prometheus_client.core import GaugeMetricFamily, Metric

from balcao_ingest.queries import sql
from balcao_runtime.db.pool import Database


async def read_outbox(db: Database) -> list[Metric]:
    async with db.lookup() as connection:
        seconds = await sql.outbox_oldest_seconds(connection)
    return [GaugeMetricFamily("balcao_outbox_oldest_seconds", "The longest that a reply has waited to leave.", seconds)]
