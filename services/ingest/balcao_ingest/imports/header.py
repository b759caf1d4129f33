"""Finds the header, and what each column holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from balcao_ingest.imports.cells import Line, text_of
from balcao_ingest.imports.problems import quoted
from balcao_runtime.errors import Invalid
from balcao_runtime.search import fold

MAX_COLUMNS = 256
SEARCHED_ROWS = 30

# Folded. Where a file has two headings for one field, the one that comes first here is read.
HEADINGS = {
    "title": "title, titulo, lead title, titulo do lead, titulo del lead, deal, negocio, opportunity, oportunidade, "
    "oportunidad",
    "name": "name, nome, nombre, full name, nome completo, nombre completo, contact name, nome do contato, "
    "nombre del contacto, customer name, nome do cliente, nombre del cliente, customer, cliente",
    "phone": "phone, telefone, telefono, whatsapp, mobile, celular, movil, telemovel, phone number, "
    "numero de telefone, numero de telefono, telephone, fone, tel",
    "owner": "owner, responsavel, responsable, dono, dueno, proprietario, propietario, owner email, atendente, "
    "vendedor, vendedora",
    "stage": "stage, etapa, estagio, fase, etapa do funil, etapa del embudo",
    "value": "value, valor, amount, monto, importe",
    "tags": "tags, etiquetas, tag, etiqueta, labels, marcadores",
}
_MEANINGS = {
    heading.replace(" ", ""): (field, rank)
    for field, headings in HEADINGS.items()
    for rank, heading in enumerate(headings.split(", "))
}
# A remark such as the one in "Valor (R$)", a currency, and punctuation.
_DECORATION = re.compile(r"\([^()]*\)|(?:r|us)?[$€]|[\s_.:*#\-]")
_PHONE = re.compile(r"\+?(?:[ ()\-]*[0-9]){10,}")
_MAX_HEADING_LENGTH = 100


@dataclass(frozen=True)
class Header:
    number: int
    headings: list[str]
    # Each field's column, from 0.
    columns: dict[str, int]

    @property
    def fit(self) -> tuple[int, int]:
        return len(self.columns), len(self.headings)

    def require_distinct(self) -> None:
        keys = [_key(heading) for heading in self.headings]
        for column in self.columns.values():
            if keys.count(keys[column]) > 1:
                raise Invalid(
                    f"Row {self.number} has two columns named {quoted(self.headings[column])}. Rename one of them.",
                    code="duplicate_column",
                )

    def label(self, column: int) -> str:
        """The heading, or for a column without one its letters."""
        if column < len(self.headings) and self.headings[column]:
            return self.headings[column]
        first, last = divmod(column, 26)
        return (chr(ord("A") + first - 1) if first else "") + chr(ord("A") + last)


def find_header(lines: Iterable[Line]) -> Header | None:
    """The row that names most fields, since a title or a note above it may well name one."""
    candidates = filter(None, map(_as_header, islice(lines, SEARCHED_ROWS)))
    return max(candidates, key=lambda header: header.fit, default=None)


def _as_header(line: Line) -> Header | None:
    headings = [text_of(cell)[:_MAX_HEADING_LENGTH] for cell in line.cells[:MAX_COLUMNS]]
    meanings = [(_MEANINGS[key], column) for column, key in enumerate(map(_key, headings)) if key in _MEANINGS]
    columns = {field: column for (field, _), column in sorted(meanings, reverse=True)}
    # In a file without a header, a lead tagged "cliente" must not pass for one.
    if columns.keys().isdisjoint({"title", "name", "phone"}) or any(map(_PHONE.fullmatch, headings)):
        return None
    return Header(line.number, headings, columns)


def _key(heading: str) -> str:
    return _DECORATION.sub("", fold(heading))
