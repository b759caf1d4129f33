"""The mesh's contracts, and the bridge between protobuf messages and plain values."""

import functools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor, MethodDescriptor, ServiceDescriptor
from google.protobuf.message import Message

from balcao.assignment.v1 import assignment_pb2
from balcao.directory.v1 import directory_pb2
from balcao.ingest.v1 import channels_pb2, messages_pb2, webhooks_pb2
from balcao.metrics.v1 import metrics_pb2
from balcao.routing.v1 import routing_pb2

M = TypeVar("M", bound=Message)

_FILES = {
    "directory": [directory_pb2],
    "ingest": [channels_pb2, messages_pb2, webhooks_pb2],
    "assignment": [assignment_pb2],
    "routing": [routing_pb2],
    "metrics": [metrics_pb2],
}
SERVICES = tuple(_FILES)


def grpc_services(service: str) -> list[ServiceDescriptor]:
    """The gRPC services that one process serves."""
    return [found for file in _FILES[service] for found in file.DESCRIPTOR.services_by_name.values()]


def all_methods() -> Iterator[tuple[str, MethodDescriptor]]:
    """Every RPC of the mesh, with the name of the process that serves it."""
    for service in SERVICES:
        for descriptor in grpc_services(service):
            for method in descriptor.methods:
                yield service, method


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def public_name(field: FieldDescriptor) -> str:
    """A field's name in JSON and in errors. `json_name` overrides it where Python has a keyword."""
    is_default = field.json_name.lower() == field.name.replace("_", "")
    return field.name if is_default else field.json_name


@functools.cache
def enum_words(enum: EnumDescriptor) -> Mapping[int, str]:
    """The words that JSON and the database use: `ROUTING_MODE_ROUND_ROBIN` is `round_robin`. Zero has none."""
    prefix = snake_case(enum.name) + "_"
    return {value.number: value.name.lower().removeprefix(prefix) for value in enum.values if value.number}


@functools.cache
def enum_numbers(enum: EnumDescriptor) -> Mapping[str, int]:
    return {word: number for number, word in enum_words(enum).items()}


def word_of(message: Message, field: str) -> str | None:
    """The word for an enum field's value, or None if it is unset."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    assert enum is not None, f"{field} is not an enum"  # noqa: S101
    return enum_words(enum).get(getattr(message, field))


def from_row(message: type[M], row: Any, **more: object) -> M:
    """Build a message from the like-named columns of a row, and from `more`. Enums come as words."""
    converters = _converters(message.DESCRIPTOR)
    values = {}
    for name, value in (dict(row.items()) | more).items():
        if value is not None and name in converters:
            convert = converters[name]
            values[name] = convert(value) if convert else value
    return message(**values)


@functools.cache
def _converters(message: Descriptor) -> Mapping[str, Callable[[Any], int] | None]:
    return {
        field.name: enum_numbers(field.enum_type).__getitem__ if field.enum_type else None for field in message.fields
    }
