import time
from dataclasses import replace

import jwt
import pytest
from pydantic import SecretStr

from balcao_runtime.callers import ROLES, Caller, CallerTokens
from balcao_runtime.errors import Unauthenticated
from balcao_runtime.ids import new_id

OLD, NEW = "o" * 32, "n" * 32
AGENT = Caller.user(new_id(), new_id(), "agent")


def tokens(*keys, seconds=60):
    return CallerTokens([SecretStr(key) for key in keys], seconds)


def claims(**changes):
    usual = jwt.decode(tokens(NEW).sign(AGENT), options={"verify_signature": False})
    return {name: value for name, value in (usual | changes).items() if value is not None}


def promoted():
    header, _, signature = tokens(NEW).sign(AGENT).split(".")
    return ".".join([header, tokens(NEW).sign(replace(AGENT, role="admin")).split(".")[1], signature])


@pytest.mark.parametrize("caller", [AGENT, Caller.system([new_id(), new_id()], service="routing")])
def test_a_token_carries_its_caller_and_is_never_printed(caller):
    token = tokens(NEW).sign(caller)
    verified = tokens(NEW).verify(token)
    assert verified == replace(caller, token=token)
    assert token not in repr(verified)


INVALID = {
    "another key": lambda: tokens(OLD).sign(AGENT),
    "edited": promoted,
    "unsigned": lambda: jwt.encode(claims(), None, algorithm="none"),
    "another audience": lambda: jwt.encode(claims(aud="elsewhere"), NEW),
    "no expiry": lambda: jwt.encode(claims(exp=None), NEW),
    "empty": lambda: "",
    "no token at all": lambda: "é.é.é",
}


@pytest.mark.parametrize("flaw", INVALID)
def test_a_token_that_we_did_not_issue_is_refused(flaw):
    with pytest.raises(Unauthenticated, match="not valid"):
        tokens(NEW).verify(INVALID[flaw]())


def test_an_expired_token_is_refused():
    assert claims()["exp"] <= time.time() + 60
    with pytest.raises(Unauthenticated, match="expired"):
        tokens(NEW, OLD).verify(tokens(OLD, seconds=-1).sign(AGENT))


def test_during_a_rotation_the_first_key_signs_and_both_verify():
    assert tokens(NEW, OLD).verify(tokens(OLD).sign(AGENT)).id == AGENT.id
    assert tokens(NEW).verify(tokens(NEW, OLD).sign(AGENT)).id == AGENT.id


def test_roles_rank_and_a_service_has_none():
    assert [role for role in ROLES if AGENT.is_at_least(role)] == ["viewer", "agent"]
    assert not Caller.system(service="routing").is_at_least("viewer")


def test_a_token_that_was_verified_before_still_expires(monkeypatch):
    both = tokens(NEW)
    both.verify(token := both.sign(AGENT))
    later = time.time() + 61
    monkeypatch.setattr(time, "time", lambda: later)
    with pytest.raises(Unauthenticated, match="expired"):
        both.verify(token)
    assert both.sign(AGENT) != token
