"""Telling a failure of the moment from a failure of the input."""

import asyncpg

from balcao_runtime.errors import Unavailable

# SQLSTATE classes: connection, rolled back (deadlock), out of resources, shutdown, system error, read-only standby.
_TRANSIENT_STATES = ("08", "40", "53", "57P", "58", "25006", "25P03")


def is_transient(error: BaseException) -> bool:
    """Say whether the same work could succeed if it were simply tried again."""
    if isinstance(error, asyncpg.PostgresError):
        return (error.sqlstate or "").startswith(_TRANSIENT_STATES)
    if isinstance(error, asyncpg.InterfaceError):
        # The driver reports an argument that it cannot encode as both.
        return not isinstance(error, ValueError)
    return isinstance(error, Unavailable | OSError | asyncpg.InternalClientError)
