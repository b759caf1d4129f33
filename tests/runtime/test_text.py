import pytest

from balcao_runtime.text import clean, shows_anything

INVISIBLE = " \t\r\n\0\x7f\xa0\xad\u200b\u200c\u200d\u200e\u200f\u2028\u2060\u2800\u3000\u3164\ufe0f\ufeff\U000e0041"
VISIBLE = ["a", ".", "0", "\u2801", "👩\u200d👩\u200d👧", "❤\ufe0f", "\u0645\u06cc\u200c\u0631\u0648\u0645"]


def test_cleaning_drops_nul_and_marks_an_unpaired_surrogate():
    assert clean("a\0b\ud83cc\udf3b") == "ab\ufffdc\ufffd"


def test_cleaning_changes_nothing_else():
    text = "".join(map(chr, [*range(1, 0xD800), *range(0xE000, 0x110000)]))
    assert clean(text) == text


def test_white_space_controls_and_ignorable_characters_show_nothing():
    assert [text for text in ["", INVISIBLE, *INVISIBLE] if shows_anything(text)] == []


@pytest.mark.parametrize("text", VISIBLE)
def test_one_visible_character_among_them_is_enough(text):
    assert shows_anything(INVISIBLE + text + INVISIBLE)
