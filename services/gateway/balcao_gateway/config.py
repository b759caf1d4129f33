from pathlib import Path
from typing import Annotated

from pydantic import Field

from balcao_runtime.settings import Count, HostPort, ProcessSettings, Seconds


class GatewaySettings(ProcessSettings):
    directory_address: HostPort
    ingest_address: HostPort
    assignment_address: HostPort
    routing_address: HostPort
    metrics_address: HostPort
    max_request_bytes: Count = 1 << 20
    # A batch of them must fit in one gRPC message.
    max_webhook_bytes: Annotated[int, Field(gt=0, le=24 << 20)] = 4 << 20
    body_timeout_seconds: Seconds = 30
    # For a whole upload or download.
    transfer_timeout_seconds: Seconds = 600
    # After it an event stream ends and its client resumes, which spreads them over the replicas again.
    event_stream_seconds: Seconds = 3600
    webhook_batch_size: Count = 256
    # Beyond this many requests waiting for a batch, the answer is 503 at once.
    max_waiting_requests: Count = 4096
    console_folder: Path = Path(__file__).with_name("console_bundle")
