import uuid
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from balcao_runtime import ids
from balcao_runtime.ids import first_id_at, is_id, new_id

ID = "0199c5a0-7b1e-7abc-8def-0123456789ab"


def test_an_id_is_a_version_7_uuid_in_its_usual_spelling():
    for key in (new_id() for _ in range(100)):
        assert (uuid.UUID(key).version, str(uuid.UUID(key)), is_id(key)) == (7, key, True)


@pytest.mark.parametrize("step", [0, -1_000_000], ids=["stands still", "goes back"])
def test_ids_keep_their_order_whatever_the_clock_does(monkeypatch, step):
    readings = (10**18 + step * n for n in range(5000))
    monkeypatch.setattr(ids, "time", SimpleNamespace(time_ns=lambda: next(readings)))
    made = [new_id() for _ in range(5000)]
    assert made == sorted(set(made))


def test_a_moment_divides_ids_into_before_and_since(monkeypatch):
    moment = datetime(2026, 1, 1, tzinfo=UTC)
    monkeypatch.setattr(ids, "_last_tick", 0)
    monkeypatch.setattr(ids, "time", SimpleNamespace(time_ns=lambda: int(moment.timestamp()) * 10**9))
    assert first_id_at(moment) < new_id() < first_id_at(moment + timedelta(milliseconds=2))
    assert is_id(first_id_at(datetime(1900, 1, 1, tzinfo=UTC)))


@pytest.mark.parametrize("text", ["", ID[:-1], ID + "\n", ID.replace("-", ""), f"{{{ID}}}", ID.replace("1", "\u0661")])
def test_other_spellings_are_not_ids(text):
    assert not is_id(text)
