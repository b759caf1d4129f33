from balcao_runtime.settings import Count, Seconds, ServiceSettings

SESSION_SECONDS = 30 * 86400


class DirectorySettings(ServiceSettings):
    session_seconds: Seconds = SESSION_SECONDS
    login_attempts: Count = 10
    login_window_seconds: Seconds = 900
    event_retention_seconds: Seconds = 86400
