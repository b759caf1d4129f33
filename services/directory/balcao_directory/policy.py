"""The settings that a manager may change. The setting `routing.mode` is the column `routing_mode`."""

from typing import Any

from balcao.directory.v1 import directory_pb2 as pb
from balcao.events.v1.events_pb2 import Event, SettingsChanged
from balcao_directory.patches import changes_in
from balcao_directory.queries import sql
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import from_row
from balcao_runtime.db.pool import Database
from balcao_runtime.errors import role_too_low
from balcao_runtime.events.log import append
from balcao_runtime.tags import normal_tag

_TAGS = "canonical_conversation_tags"


class SettingsHandlers:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def GetSettings(self, request: pb.GetSettingsRequest, caller: Caller) -> pb.GetSettingsResponse:
        async with self._db.transaction(caller) as tx:
            row = await sql.settings_get(tx, organization_id=caller.organization_id)
        return pb.GetSettingsResponse(settings=_settings_of(row))

    async def UpdateSettings(self, request: pb.UpdateSettingsRequest, caller: Caller) -> pb.UpdateSettingsResponse:
        changes = changes_in(request.settings, request.update_mask.paths, empty={_TAGS: []})
        if _TAGS in changes:
            changes[_TAGS] = list(dict.fromkeys(normal_tag(tag, f"settings.{_TAGS}") for tag in changes[_TAGS]))
        async with self._db.transaction(caller) as tx:
            patch = {path.replace(".", "_"): value for path, value in changes.items()}
            settings = _settings_of(await sql.settings_update(tx, organization_id=caller.organization_id, patch=patch))
            if changes:
                changed = SettingsChanged(paths=changes)
                await append(tx, [Event(organization_id=caller.organization_id, settings_changed=changed)])
        return pb.UpdateSettingsResponse(settings=settings)

    async def GetTagVocabulary(
        self, request: pb.GetTagVocabularyRequest, caller: Caller
    ) -> pb.GetTagVocabularyResponse:
        async with self._db.transaction(caller) as tx:
            return pb.GetTagVocabularyResponse(tags=await sql.tag_vocabulary(tx))


def _settings_of(row: Any) -> pb.Settings:
    if row is None:
        raise role_too_low()
    routing = {name.removeprefix("routing_"): value for name, value in row.items() if name.startswith("routing_")}
    return from_row(pb.Settings, row, routing=from_row(pb.RoutingSettings, routing))
