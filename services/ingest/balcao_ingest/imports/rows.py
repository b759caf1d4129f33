"""What each line of a table says about its lead."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from balcao_ingest.contacts import phones
from balcao_ingest.imports.amounts import Amounts
from balcao_ingest.imports.cells import Cell, Line, is_blank, match_key, text_of
from balcao_ingest.imports.header import MAX_COLUMNS
from balcao_ingest.imports.owners import Owners
from balcao_ingest.imports.problems import Rejected, quoted
from balcao_ingest.imports.tables import Table
from balcao_runtime.errors import Invalid
from balcao_runtime.search import fold
from balcao_runtime.tags import MAX_TAG_LENGTH, MAX_TAGS, retagged

_MAX_TEXT_LENGTH = 200
_MAX_TAG_PIECES = 100
_TAG_SEPARATOR = re.compile(r"[,;|\r\n]")
_TOTAL = re.compile(r"(?:grand |sub-?)?(?:total|totais|totales|soma|suma|sum)(?: geral| general)? ?:?")
_NOTE = re.compile(
    r"\W*$|# |(?:total|fonte|fuente|source|obs|notas?|notes?)\b.*:|(?:gerado|generado|generated|export(?:ado|ed))\b"
)
_FORMULA_ERROR = re.compile(r"#(?:N/[AD]|DIV/0!|[¡¿]?(?:REF|VALUE|VALOR|NUM|NÚM|NULL|NULO|NAME|NOME|NOMBRE|DIV/0)[!?])")
# A spreadsheet shows a long number as 5.51199E+12, and once that is saved, reads it back as 5511990000000.
_SHORTENED = re.compile(r"[0-9]+(?:[.,][0-9]+)?e\+?[0-9]+|[0-9]{6}0{6,}", re.IGNORECASE)
_AS_NUMBER = re.compile(r"([0-9]{10,}|[0-9]{1,3}(?:[.,][0-9]{3}){3,})(?:[.,]00?)?")


@dataclass(frozen=True)
class Lead:
    title: str
    name: str
    # Digits with the country code.
    phone: str
    owner_user_id: str
    stage: str
    value: Decimal | None
    tags: tuple[str, ...]

    @property
    def value_text(self) -> str:
        return "" if self.value is None else str(self.value)

    @property
    def identity(self) -> tuple[str, str]:
        """What stays the same when a file is corrected, sorted, or saved in another way."""
        person = phones.canonical(self.phone) if self.phone else match_key(self.name)
        return person if self.title == f"+{self.phone}" else match_key(self.title), person

    @property
    def details(self) -> tuple[object, ...]:
        return match_key(self.name), self.owner_user_id, match_key(self.stage), self.value, self.tags

    def import_key(self, pipeline_id: str) -> str:
        return hashlib.sha256(json.dumps([pipeline_id, *self.identity]).encode()).hexdigest()


@dataclass(frozen=True)
class Repeat:
    of_row: int


Row = Lead | Repeat | Rejected


def read_rows(table: Table, owners: Owners, *, region: str, decimal_mark: str | None = None) -> dict[int, Row]:
    """By row number, in the file's order."""
    lines = [line for line in table.lines if not _repeats_header(table, line)]
    cells = [_by_field(table, line) for line in lines]
    amounts = Amounts((each.get("value", "") for each in cells), decimal_mark)
    widths = Counter(len(line.cells) for line in lines)
    rows: dict[int, Row] = {}
    firsts: dict[tuple[str, str], tuple[int, Lead]] = {}
    for line, fields in zip(lines, cells, strict=True):
        try:
            _require_aligned(table, line, is_usual=widths[len(line.cells)] == len(lines))
            lead = _lead(fields, owners, amounts, region)
            _require_no_footer(line, lead)
            number, first = firsts.setdefault(lead.identity, (line.number, lead))
            if lead.details != first.details:
                raise Rejected(
                    "conflicting_rows",
                    f"Row {number} has the same title and contact, with other details. If this is another lead, "
                    "give it another title.",
                )
            rows[line.number] = lead if number == line.number else Repeat(number)
        except Rejected as rejected:
            rows[line.number] = rejected.with_traceback(None)
    return rows


def ignored_columns(table: Table) -> list[str]:
    named = {column for column, heading in enumerate(table.header.headings) if heading}
    filled = {column for line in table.lines for column, cell in enumerate(line.cells[:MAX_COLUMNS]) if cell != ""}
    return [table.header.label(column) for column in sorted((named | filled) - set(table.header.columns.values()))]


def _by_field(table: Table, line: Line) -> dict[str, Cell]:
    return {field: line.cells[column] for field, column in table.header.columns.items() if column < len(line.cells)}


def _repeats_header(table: Table, line: Line) -> bool:
    return all(
        column < len(line.cells) and text_of(line.cells[column]) == table.header.headings[column]
        for column in table.header.columns.values()
    )


def _require_aligned(table: Table, line: Line, *, is_usual: bool) -> None:
    """A separator without quotes, as in 1,50, moves every later cell to the next column."""
    beyond = line.cells[len(table.header.headings) :]
    if beyond and not (is_usual and is_blank(beyond)):
        raise Rejected(
            "too_many_cells",
            f"The row has {len(line.cells)} cells and the header {len(table.header.headings)}. Put quotation marks "
            "around a cell that holds the separator.",
        )


def _require_no_footer(line: Line, lead: Lead) -> None:
    if lead.phone or lead.owner_user_id or lead.stage:
        return
    label, *others = filter(None, map(text_of, line.cells))
    if _TOTAL.fullmatch(fold(label)) or (_NOTE.match(fold(label)) and not others):
        raise Rejected("not_a_lead", "The row looks like a total or a note. If it is a lead, give it a stage.")


def _lead(cells: Mapping[str, Cell], owners: Owners, amounts: Amounts, region: str) -> Lead:
    for field, cell in cells.items():
        if _FORMULA_ERROR.fullmatch(shown := text_of(cell)):
            raise Rejected("formula_error", f"The {field} is {shown}. Correct its formula, or clear the cell.")
    title, name, typed, owner, stage = (_text(cells, field) for field in ("title", "name", "phone", "owner", "stage"))
    if not (title or name or typed):
        raise Rejected("missing_title", "The row has no title, name or phone. Give it one of them.")
    phone = _phone(typed, region) if typed else ""
    return Lead(
        title=title or name or f"+{phone}",
        name=name,
        phone=phone,
        owner_user_id=owners.find(owner) if owner else "",
        stage=stage,
        value=amounts.read(cells.get("value", "")),
        tags=_tags(cells.get("tags", "")),
    )


def _text(cells: Mapping[str, Cell], field: str) -> str:
    text = text_of(cells.get(field, ""))
    if len(text) > _MAX_TEXT_LENGTH:
        raise Rejected("too_long", f"The {field} has more than {_MAX_TEXT_LENGTH} characters. Shorten it.")
    return "" if text in ("-", "\u2013", "\u2014") else text


def _phone(typed: str, region: str) -> str:
    number = _AS_NUMBER.fullmatch(typed)
    digits = re.sub("[.,]", "", number[1]) if number else typed
    if _SHORTENED.fullmatch(digits):
        raise Rejected(
            "phone_lost_digits",
            f"The spreadsheet rounded the phone to {quoted(typed)}. Format the column as text and enter it again, "
            "with a + in front.",
        )
    if phone := phones.read_phone(digits, region):
        return phone
    raise Rejected(
        "invalid_phone", f"{quoted(typed)} is not one phone number. Give it in full, as in +55 11 99555-0100."
    )


def _tags(cell: Cell) -> tuple[str, ...]:
    typed = set(_TAG_SEPARATOR.split(cell, _MAX_TAG_PIECES) if isinstance(cell, str) else [text_of(cell)])
    try:
        return tuple(retagged((), add=filter(None, map(text_of, typed))))
    except Invalid:
        raise Rejected(
            "invalid_tags",
            f"A lead takes up to {MAX_TAGS} tags of up to {MAX_TAG_LENGTH} characters, with commas between them.",
        ) from None
