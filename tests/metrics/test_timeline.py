"""A history is written as steps ten seconds apart, the first at 0."""

import pytest

from balcao_metrics.timeline import Ending, Message, Move, facts_of, first_times
from tests.support.steps import at


def message(via, by=None, *, sent=None, authority=None):
    return lambda now: Message(at(now), now, at(now if sent is None else sent), via, by, authority)


def move(reason, giver=None, taker=None, *, cause=None, queued=None, from_ai=False, live=True):
    return lambda now: Move(at(now), reason, cause, giver, taker, None if queued is None else at(queued), from_ai, live)


def ending(status, owner=None, *, from_ai=False, heard=None):
    return lambda now: Ending(at(now), status, owner, from_ai, now if heard is None else heard)


CUSTOMER, AI, PHONE, NOTICE = (message(via) for via in (None, "ai", "phone", "integration"))
ANA, BRUNO = (message("user", name) for name in ("ana", "bruno"))
HANDOFF, TAKEOVER = move("handoff", from_ai=True), move("claim", None, "ana", from_ai=True)
TO_AI = move("release", "ana", cause="returned_to_ai")
AI_RESOLVES = ending("resolved", from_ai=True)


def facts(steps):
    made = [step(10 * place) for place, step in enumerate(steps)]
    return facts_of(*([step for step in made if isinstance(step, kind)] for kind in (Message, Move, Ending)))


def cases(table):
    return pytest.mark.parametrize(("steps", "expected"), table.values(), ids=table)


@cases(
    {
        "from the first unanswered message": ([CUSTOMER, CUSTOMER, ANA], [("ana", 20)]),
        "every wait, to whoever answered": ([CUSTOMER, ANA, CUSTOMER, CUSTOMER, BRUNO], [("ana", 10), ("bruno", 20)]),
        "a second reply ends nothing": ([CUSTOMER, ANA, BRUNO], [("ana", 10)]),
        "writing first is no response": ([ANA, CUSTOMER], []),
        "a late message counts from when it was sent": ([CUSTOMER, message(None, sent=-50), ANA], [("ana", 70)]),
        "a late message changes no ended wait": ([CUSTOMER, ANA, message(None, sent=-50)], [("ana", 10)]),
        "a clock that is ahead gives zero": ([message(None, sent=99), ANA], [("ana", 0)]),
        "a transfer does not restart it": ([CUSTOMER, move("transfer", "ana", "bruno"), BRUNO], [("bruno", 20)]),
        "the phone ends it for nobody": ([CUSTOMER, PHONE, ANA], []),
        "the AI ends it for nobody": ([CUSTOMER, AI, TAKEOVER, ANA], []),
        "a notice does not end it": ([CUSTOMER, NOTICE, ANA], [("ana", 20)]),
        "a handoff restarts it": ([CUSTOMER, HANDOFF, ANA], [("ana", 10)]),
        "a handoff starts one after the AI's answer": ([CUSTOMER, AI, HANDOFF, ANA], [("ana", 10)]),
        "a message after that is the later": ([CUSTOMER, AI, HANDOFF, CUSTOMER, CUSTOMER, ANA], [("ana", 20)]),
        "a handoff starts only one": ([CUSTOMER, HANDOFF, ANA, CUSTOMER, ANA], [("ana", 10), ("ana", 10)]),
        "the goodbye does not end it": ([CUSTOMER, HANDOFF, AI, ANA], [("ana", 20)]),
        "an approved draft ends it": ([CUSTOMER, HANDOFF, message("ai", authority="approved_reply"), ANA], []),
        "an operator's turn ends it": ([CUSTOMER, HANDOFF, message("ai", authority="operator_turn"), ANA], []),
        "the AI answers again once it is back": ([CUSTOMER, HANDOFF, TO_AI, AI, TAKEOVER, ANA], []),
        "going back to the AI ends the wait for a person": (
            [CUSTOMER, AI, HANDOFF, TO_AI, CUSTOMER, TAKEOVER, ANA],
            [("ana", 20)],
        ),
        "going back to the AI unanswered does not": ([CUSTOMER, HANDOFF, TO_AI, TAKEOVER, ANA], [("ana", 30)]),
        "an ending drops it": ([CUSTOMER, HANDOFF, ending("resolved"), CUSTOMER, ANA], [("ana", 10)]),
        "an ending keeps what it had not heard": (
            [CUSTOMER, CUSTOMER, ending("resolved", heard=0), ANA],
            [("ana", 20)],
        ),
    }
)
def test_a_wait(steps, expected):
    assert [(fact.user_id, fact.seconds) for fact in facts(steps) if fact.kind == "response"] == expected


@cases(
    {
        "a transfer": ([move("transfer", "ana", "bruno")], ["transfer_in bruno", "transfer_out ana", "passed_on ana"]),
        "a transfer from the queue": (
            [move("transfer", None, "ana", queued=-5)],
            ["queue_wait ana", "transfer_in ana"],
        ),
        "a release": ([move("release", "ana")], ["passed_on ana"]),
        "taking it from a colleague": ([move("claim", "ana", "bruno")], ["passed_on ana"]),
        "claiming a resolved one": ([move("claim", "ana", "bruno", live=False)], []),
        "reopening while the owner is away": ([move("release", "ana", cause="owner_ineligible")], []),
        "a handoff assigned at once": ([move("handoff", None, "ana")], ["handoff None"]),
        "each ending": (
            [ending("resolved", "ana"), ending("closed", "bruno"), ending("archived")],
            ["resolved ana", "closed bruno", "closed None"],
        ),
    }
)
def test_who_is_credited(steps, expected):
    assert [f"{fact.kind} {fact.user_id}" for fact in facts(steps)] == expected


@cases(
    {
        "running": ([CUSTOMER, AI], []),
        "resolved twice": ([AI_RESOLVES, CUSTOMER, AI_RESOLVES], [True, True]),
        "closed": ([ending("closed", from_ai=True)], [False]),
        "handed off": ([HANDOFF, ending("resolved", "ana")], [False]),
        "taken over": ([TAKEOVER], [False]),
        "resolved only after a person helped": ([HANDOFF, TO_AI, AI_RESOLVES], [False]),
        "handed off twice": ([HANDOFF, TO_AI, HANDOFF], [False]),
        "a new spell after the ending": ([HANDOFF, TO_AI, AI_RESOLVES, CUSTOMER, AI_RESOLVES], [False, True]),
    }
)
def test_whether_a_spell_with_the_ai_ended_resolved(steps, expected):
    assert [fact.kind == "ai_resolved" for fact in facts(steps) if fact.kind.startswith("ai_")] == expected


def test_a_fact_is_dated_when_its_wait_ended():
    found = facts([CUSTOMER, move("routing", None, "ana", queued=3), message("user", "ana", sent=25)])
    assert found == [("queue_wait", "ana", at(10), 7), ("response", "ana", at(25), 25)]


def test_the_first_times_are_the_customers_and_a_members_whenever_they_arrived():
    messages = [step(place) for place, step in enumerate([AI, PHONE, NOTICE, CUSTOMER, ANA, BRUNO])]
    assert first_times(messages[:3]) == (None, None)
    assert first_times([*messages, message(None, sent=-9)(6)]) == (at(-9), at(4))
