"""The session cookie, and the check that keeps other sites from using it."""

from starlette.requests import Request
from starlette.responses import Response

from balcao.directory.v1.directory_pb2 import CreateSessionResponse, DeleteCurrentSessionResponse
from balcao_runtime.errors import Forbidden

NAME = "balcao_session"


def credential_in(request: Request) -> str:
    credential = request.cookies.get(NAME, "")
    if credential and request.method not in ("GET", "HEAD") and "x-requested-with" not in request.headers:
        raise Forbidden("With the session cookie, send the header X-Requested-With.", code="csrf")
    return credential


def keep_in_step(request: Request, answer: object, response: Response) -> None:
    """Only a browser gets the cookie, so that a script's cookie jar never signs it in behind its back."""
    if isinstance(answer, CreateSessionResponse) and "origin" in request.headers:
        response.set_cookie(NAME, answer.token, httponly=True, path="/api")
    elif isinstance(answer, DeleteCurrentSessionResponse) and NAME in request.cookies:
        response.delete_cookie(NAME, path="/api")
