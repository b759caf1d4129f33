"""The organization's settings. The setting `routing.mode` is the column `routing_mode`."""

from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf.message import Message

from balcao.directory.v1 import directory_pb2 as pb
from balcao.events.v1.events_pb2 import Event, SettingsChanged
from balcao_directory.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row, word_of
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import Forbidden, invalid_field
from balcao_runtime.events.log import append


class SettingsHandlers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def GetSettings(self, request: pb.GetSettingsRequest, caller: Caller) -> pb.GetSettingsResponse:
        async with self._db.transaction(caller) as tx:
            row = await sql.settings_get(tx, organization_id=caller.organization_id)
        return pb.GetSettingsResponse(settings=_settings_of(row))

    async def UpdateSettings(self, request: pb.UpdateSettingsRequest, caller: Caller) -> pb.UpdateSettingsResponse:
        changes = _changes(request.settings, request.update_mask.paths)
        async with self._db.transaction(caller) as tx:
            patch = {path.replace(".", "_"): value for path, value in changes.items()}
            settings = _settings_of(await sql.settings_update(tx, organization_id=caller.organization_id, patch=patch))
            if changes:
                changed = SettingsChanged(paths=changes)
                await append(tx, [Event(organization_id=caller.organization_id, settings_changed=changed)])
        return pb.UpdateSettingsResponse(settings=settings)


def _changes(settings: pb.Settings, mask: Sequence[str]) -> dict[str, object]:
    given = dict(_given(settings))
    changes = {} if mask else given
    for path in mask:
        named = {name: value for name, value in given.items() if name == path or name.startswith(f"{path}.")}
        if not named:
            raise invalid_field(path, "needs a value")
        changes |= named
    return changes


def _given(message: Message, prefix: str = "") -> Iterator[tuple[str, object]]:
    for field, value in message.ListFields():
        if field.message_type:
            yield from _given(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, word_of(message, field.name) if field.enum_type else value


def _settings_of(row: Any) -> pb.Settings:
    if row is None:
        raise Forbidden("Your role does not allow this.")
    routing = {name.removeprefix("routing_"): value for name, value in row.items() if name.startswith("routing_")}
    return from_row(pb.Settings, row, routing=from_row(pb.RoutingSettings, routing))
