"""Reports. They run as the caller, under row-level security."""

from datetime import UTC, datetime, timedelta

from balcao.metrics.v1 import metrics_pb2 as pb
from balcao_metrics.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import invalid_field


class ReportHandlers:
    def __init__(self, db: Database, default_window: timedelta) -> None:
        self._db = db
        self._default_window = default_window

    async def GetAttendantMetrics(
        self, request: pb.GetAttendantMetricsRequest, caller: Caller
    ) -> pb.GetAttendantMetricsResponse:
        end = request.to_time.ToDatetime(UTC) if request.HasField("to_time") else datetime.now(UTC)
        start = request.from_time.ToDatetime(UTC) if request.HasField("from_time") else end - self._default_window
        if start > end:
            raise invalid_field("from", "must not be after to")
        asked_for = request.owner_user_id or request.assigned_to_user_id or None
        async with self._db.transaction(caller) as tx:
            user_id = asked_for if caller.is_at_least("manager") else caller.id
            rows = await sql.attendant_figures(tx, user_id=user_id, start=start, end=end)
        attendants = [from_row(pb.AttendantMetrics, row) for row in rows]
        return from_row(pb.GetAttendantMetricsResponse, {"from_time": start, "to_time": end}, attendants=attendants)
