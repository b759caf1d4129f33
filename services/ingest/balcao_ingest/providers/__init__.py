"""The registry: the only place outside a provider's own module that knows its name."""

from yarl import URL

from balcao_ingest.providers.interface import Provider
from balcao_ingest.providers.waha import Waha

PROVIDERS: dict[str, Provider] = {"waha": Waha()}


def official_hosts() -> list[str]:
    return [str(URL(provider.official_url).host) for provider in PROVIDERS.values() if provider.official_url]
