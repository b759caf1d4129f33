"""The one mapping between our errors and gRPC's, in both directions."""

import grpc
from google.protobuf.any_pb2 import Any as AnyMessage
from google.rpc import error_details_pb2, status_pb2

from balcao_runtime.errors import BalcaoError, Unavailable

_DOMAIN = "balcao"
_DETAILS_KEY = "grpc-status-details-bin"
_BY_STATUS = {error.grpc_status.value[0]: error for error in BalcaoError.__subclasses__()}
_WORTH_RETRYING = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.DEADLINE_EXCEEDED, grpc.StatusCode.CANCELLED)


def to_status(error: BalcaoError) -> bytes:
    """A `google.rpc.Status`, with the error's code and details as an `ErrorInfo`."""
    detail = AnyMessage()
    detail.Pack(error_details_pb2.ErrorInfo(reason=error.code, domain=_DOMAIN, metadata=error.details))
    status = status_pb2.Status(code=error.grpc_status.value[0], message=error.message, details=[detail])
    return bytes(status.SerializeToString())


def from_status(serialized: bytes) -> BalcaoError:
    status, info = status_pb2.Status.FromString(serialized), error_details_pb2.ErrorInfo()
    if status.details:
        status.details[0].Unpack(info)
    return _BY_STATUS.get(status.code, BalcaoError)(status.message, code=info.reason, details=info.metadata)


def to_trailers(error: BalcaoError) -> tuple[tuple[str, bytes], ...]:
    return ((_DETAILS_KEY, to_status(error)),)


def from_rpc_error(error: grpc.aio.AioRpcError, service: str) -> BalcaoError:
    """The error that the other service raised, or `Unavailable` if it never answered."""
    trailer = (error.trailing_metadata() or grpc.aio.Metadata()).get(_DETAILS_KEY)
    if isinstance(trailer, bytes):
        return from_status(trailer)
    if error.code() in _WORTH_RETRYING:
        return not_answering(service)
    return BalcaoError(f"The call to the {service} service failed with {error.code().name}.")


def not_answering(service: str) -> Unavailable:
    return Unavailable(f"The {service} service is not answering. Try again shortly.", details={"service": service})
