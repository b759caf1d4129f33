"""A process's monitor port, as Prometheus and a kubelet see it."""

import aiohttp
from prometheus_client.parser import text_string_to_metric_families


class Monitor:
    def __init__(self, address):
        self._url = f"http://{address}"

    async def get(self, path):
        """The status and the text, or no status if nothing listens."""
        try:
            async with aiohttp.request("GET", self._url + path) as response:
                return response.status, await response.text()
        except aiohttp.ClientConnectionError:
            return None, ""

    async def is_alive(self):
        return (await self.get("/healthz"))[0] == 200

    async def is_ready(self):
        return (await self.get("/readyz"))[0] == 200

    async def scrape(self):
        """A function that sums a metric's samples over the labels that it is not given. Absent ones count as 0."""
        status, text = await self.get("/metrics")
        assert status == 200
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return lambda name, **labels: sum(
            sample.value for sample in samples if sample.name == name and labels.items() <= sample.labels.items()
        )

    async def value(self, name, **labels):
        return (await self.scrape())(name, **labels)
