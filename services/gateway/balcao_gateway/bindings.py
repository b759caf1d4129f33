"""The HTTP routes, read from the protos' `google.api.http` options."""

from dataclasses import dataclass

from google.api import annotations_pb2
from google.protobuf import message_factory
from google.protobuf.message import Message

from balcao_runtime.contracts import all_methods
from balcao_runtime.rpc.access import Access


@dataclass(frozen=True)
class Binding:
    verb: str
    path: str
    request: type[Message]
    response: type[Message]
    # "*" for the whole request, the name of one of its fields, or "" for no body.
    body: str
    # The field of the response that stands at the top level, or "" for all of it.
    response_body: str
    needs_credential: bool


def bindings() -> list[Binding]:
    """Every route, with `/conversations/counts` ahead of `/conversations/{id}`."""
    found = []
    for _, method in all_methods():
        rule = method.GetOptions().Extensions[annotations_pb2.http]
        if verb := rule.WhichOneof("pattern"):
            found.append(
                Binding(
                    verb=verb.upper(),
                    path=getattr(rule, verb),
                    request=message_factory.GetMessageClass(method.input_type),
                    response=message_factory.GetMessageClass(method.output_type),
                    body=rule.body,
                    response_body=rule.response_body,
                    needs_credential=not Access(method).anyone,
                )
            )
    return sorted(found, key=lambda binding: [part.startswith("{") for part in binding.path.split("/")])
