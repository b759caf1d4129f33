"""Wires the metrics service together."""

import contextlib
from collections.abc import AsyncIterator
from datetime import timedelta

from balcao_metrics.projection import project
from balcao_metrics.reports import ReportHandlers
from balcao_runtime.service import Parts, Runtime, run_service
from balcao_runtime.settings import Count, ServiceSettings, load


class MetricsSettings(ServiceSettings):
    metrics_window_days: Count = 30


@contextlib.asynccontextmanager
async def assemble(runtime: Runtime[MetricsSettings]) -> AsyncIterator[Parts]:
    yield Parts(
        handlers=[ReportHandlers(runtime.db, timedelta(days=runtime.settings.metrics_window_days))],
        workers=[runtime.consumer("conversations", project)],
    )


def main() -> None:
    run_service("metrics", load(MetricsSettings), assemble)
