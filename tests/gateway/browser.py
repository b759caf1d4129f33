"""Requests with the headers that a browser would add, and no cookie jar."""

from http.cookies import SimpleCookie

import aiohttp
from yarl import URL

from tests.support.desk import PASSWORD, Answer

PUBLIC_URL = "https://desk.example.com"
FRONTEND = "https://app.example.com"
STRANGER = "https://other.example.com"


async def ask(gateway, route, json=None, **headers):
    """The path goes as it is written. An answer that is not JSON comes as text."""
    verb, path = route.split()
    headers = {name.replace("_", "-"): value for name, value in headers.items() if value is not None}
    url = URL(gateway.url + path, encoded=True)
    async with aiohttp.request(verb, url, json=json, headers=headers, allow_redirects=False) as response:
        body = await (response.json() if response.content_type == "application/json" else response.text())
        return Answer(response.status, body, response.headers)


def login_of(desk, member):
    return {"organization": desk.slug, "email": f"{member.name}@example.com", "password": PASSWORD}


def cookie_in(answer):
    return SimpleCookie(answer.headers.get("Set-Cookie", "")).get("balcao_session")
