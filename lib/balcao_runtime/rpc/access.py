"""The one declaration of who may call each RPC: its `access` option in the protos."""

from google.protobuf.descriptor import MethodDescriptor

from balcao.common.v1 import common_pb2
from balcao_runtime.callers import Caller
from balcao_runtime.contracts import all_methods, snake_case, word_of
from balcao_runtime.errors import Forbidden, StartupError, Unauthenticated


class Access:
    def __init__(self, method: MethodDescriptor) -> None:
        declared: common_pb2.Access = method.GetOptions().Extensions[common_pb2.access]
        self.min_role = word_of(declared, "min_role")
        self.service = declared.service
        self.anyone = declared.anyone
        if not (self.min_role or self.service or self.anyone):
            raise StartupError(f"{method.full_name} does not declare who may call it.")

    def check(self, caller: Caller) -> None:
        if self.anyone:
            return
        if caller.kind == "anonymous":
            raise Unauthenticated("Send a caller token as the metadata 'authorization: Bearer TOKEN'.")
        if self.min_role is None:
            if (caller.kind, caller.id) != ("system", self.service):
                raise Forbidden(f"Only the {self.service} service may call this.")
        elif not caller.is_at_least(self.min_role):
            raise Forbidden(
                f"This needs the role {self.min_role} or a higher one.", details={"min_role": self.min_role}
            )


def permissions_of(caller: Caller) -> list[str]:
    """The RPCs that the caller's role allows, in snake case."""
    declared = [(method.name, Access(method).min_role) for _, method in all_methods()]
    return sorted(snake_case(name) for name, min_role in declared if min_role and caller.is_at_least(min_role))
