from pydantic import Field

from balcao_ingest.providers import official_hosts
from balcao_runtime.settings import Count, HostPort, Keys, Seconds, ServiceSettings, Words

_DAY = 86400


class IngestSettings(ServiceSettings):
    assignment_address: HostPort
    encryption_keys: Keys
    # An organization's admin picks a channel's URL, so the operator says which hosts may be called.
    provider_hosts: Words = Field(default_factory=official_hosts)
    # Some providers take 75 s to answer, and hanging up does not cancel the send.
    provider_timeout_seconds: Seconds = 90
    sends_per_channel: Count = 8
    send_timeout_seconds: Seconds = 300
    send_retry_seconds: Seconds = 1
    idempotency_seconds: Seconds = _DAY
    webhook_retention_seconds: Seconds = 7 * _DAY
    receipt_retention_seconds: Seconds = 30 * _DAY
