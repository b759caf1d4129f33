from balcao_runtime.settings import Seconds, ServiceSettings


class AssignmentSettings(ServiceSettings):
    # From a turn's end. It must outlast a send's timeout, because a stored bubble needs its turn.
    turn_retention_seconds: Seconds = 30 * 86400
