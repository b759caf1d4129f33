"""The registry: the only place outside a provider's own module that knows its name."""

from balcao_ingest.providers.evolution import Evolution
from balcao_ingest.providers.interface import Provider
from balcao_ingest.providers.meta import Meta
from balcao_ingest.providers.waha import Waha
from balcao_ingest.providers.zernio import Zernio

PROVIDERS: dict[str, Provider] = {"waha": Waha(), "meta": Meta(), "zernio": Zernio(), "evolution": Evolution()}


def official_hosts() -> list[str]:
    return [host for provider in PROVIDERS.values() for host in provider.official_hosts]
