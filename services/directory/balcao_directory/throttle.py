"""Limits guesses at a password. The count is in Postgres, so that replicas share it."""

import hashlib

from balcao_directory.config import DirectorySettings
from balcao_directory.queries import sql
from balcao_runtime.db.pool import Database, Transaction
from balcao_runtime.errors import RETRY_AFTER, TooManyRequests


def login_key(slug: str, email: str) -> bytes:
    # Validation has dropped every NUL, so no two pairs join into the same text.
    return hashlib.sha256(f"{slug}\0{email}".encode()).digest()


class Throttle:
    def __init__(self, db: Database, settings: DirectorySettings) -> None:
        self._db = db
        self._limit = settings.login_attempts
        self._seconds = settings.login_window_seconds

    async def admit(self, key: bytes) -> None:
        """Count an attempt, or refuse it. Call it before the check, or guesses made at once would all get in."""
        async with self._db.lookup() as connection:
            wait = await sql.login_attempt_count(connection, key=key, limit=self._limit, seconds=self._seconds)
        if wait is not None:
            raise TooManyRequests(
                "There were too many attempts at this password. Try again later.",
                code="too_many_attempts",
                details={RETRY_AFTER: str(wait)},
            )

    async def forget(self, tx: Transaction, key: bytes) -> None:
        await sql.login_attempts_forget(tx, key=key)
