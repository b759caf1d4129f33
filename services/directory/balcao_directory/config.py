from balcao_runtime.settings import Seconds, ServiceSettings

SESSION_SECONDS = 30 * 86400


class DirectorySettings(ServiceSettings):
    session_seconds: Seconds = SESSION_SECONDS
    event_retention_seconds: Seconds = 86400
