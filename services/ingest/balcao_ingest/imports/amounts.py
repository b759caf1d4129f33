"""Money as people write it. Whether the point or the comma marks the decimals is decided for a whole column."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

import regex

from balcao_ingest.imports.cells import Cell, text_of
from balcao_ingest.imports.problems import Rejected, quoted

_LIMIT = 10**12
_CENT = Decimal("0.01")
_CURRENCY = r"(?:[A-Z]{0,3} ?\p{Sc}|BRL|USD|EUR|GBP|MXN|ARS|CLP|COP|PEN|UYU|PYG|BOB|S/\.?|reais|pesos|euros)"
_BARE = regex.compile(rf"(?:{_CURRENCY} ?)?(.*?)(?: ?{_CURRENCY})?", regex.IGNORECASE)
_NOTATIONS = {
    name: regex.compile(
        rf"(?=.*[0-9])\+?(?P<whole>[0-9]*|"
        rf"[1-9][0-9]{{0,2}}(?P<group>[{group} '\u2019])[0-9]{{3}}(?:(?P=group)[0-9]{{3}})*)"
        rf"(?:[{mark}](?P<fraction>[0-9]+))?"
    )
    for name, mark, group in [("point", ".", ","), ("comma", ",", ".")]
}
_SCIENTIFIC = regex.compile(r"[0-9](?:[.,][0-9]+)?[eE][-+][0-9]{1,2}")
_MAX_LENGTH = 60


class Amounts:
    def __init__(self, column: Iterable[Cell], decimal_mark: str | None = None) -> None:
        """`decimal_mark` is "point" or "comma", if the caller said which."""
        self._stated = decimal_mark
        readings = (_readings(_bare(cell)) for cell in column if isinstance(cell, str))
        self._shown = {mark for each in readings if len(each) == 1 for mark in each}

    def read(self, cell: Cell) -> Decimal | None:
        """To the cent, or None for an empty cell."""
        text = text_of(cell)
        # An accounting format shows zero as a dash.
        if _bare(cell) in ("", "-", "\u2013", "\u2014"):
            return None
        amount = self._from_text(text) if isinstance(cell, str) else Decimal(text)
        if not (amount.is_finite() and 0 <= amount < _LIMIT - _CENT):
            raise _not_an_amount(text)
        return amount.quantize(_CENT, ROUND_HALF_UP)

    def _from_text(self, text: str) -> Decimal:
        if _SCIENTIFIC.fullmatch(text):
            return Decimal(text.replace(",", "."))
        readings = _readings(_bare(text))
        if not readings:
            raise _not_an_amount(text)
        if self._stated:
            if self._stated not in readings:
                raise Rejected("invalid_value", f"The value {quoted(text)} does not use a decimal {self._stated}.")
            return readings[self._stated]
        if len(set(readings.values())) == 1:
            return next(iter(readings.values()))
        thousands = max(readings.values())
        # Money seldom has three decimals, so the column's word is taken only where it says thousands.
        if [readings[mark] for mark in self._shown] == [thousands]:
            return thousands
        raise Rejected(
            "ambiguous_value",
            f"The value {quoted(text)} may be {thousands} or about {min(readings.values()):.2f}. Write it with two "
            "decimals or with no separator, or import with decimal_mark=comma or decimal_mark=point.",
        )


def _bare(cell: Cell) -> str:
    text = text_of(cell)
    match = _BARE.fullmatch(text) if len(text) <= _MAX_LENGTH else None
    return match[1] if match else text


def _readings(number: str) -> dict[str, Decimal]:
    """What the text is worth under each decimal mark that it fits."""
    if len(number) > _MAX_LENGTH:
        return {}
    return {
        mark: Decimal(f"0{''.join(filter(str.isdecimal, match['whole']))}.{match['fraction'] or ''}")
        for mark, notation in _NOTATIONS.items()
        if (match := notation.fullmatch(number))
    }


def _not_an_amount(text: str) -> Rejected:
    return Rejected(
        "invalid_value",
        f"The value {quoted(text)} is not an amount from 0 to 999999999999. Write it as in 1234.50 or 1.234,50.",
    )
