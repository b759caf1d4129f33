"""A program that reads a workbook on its standard input and prints its visible sheets as JSON.

It is a process of its own because a few kilobytes of workbook can ask for gigabytes, with one cell far from the
others, and calamine aborts when it cannot have them.
"""

import contextlib
import io
import json
import re
import resource
import sys
import zipfile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

MAX_MEMORY_BYTES = 512 << 20
MAX_CELLS = 2_000_000
MAX_UNPACKED_BYTES = 64 << 20
UNREADABLE, TOO_LARGE = 3, 4

_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\s[^<>]*\bt=)"e"')


def _with_errors_as_text(file: io.BytesIO) -> io.BytesIO:
    """python-calamine gives #N/A as an empty cell, which would make a lead without its phone or value."""
    if not file.getvalue().startswith(b"PK"):
        return file
    copy = io.BytesIO()
    with zipfile.ZipFile(file) as source, zipfile.ZipFile(copy, "w") as target:
        if sum(part.file_size for part in source.infolist()) > MAX_UNPACKED_BYTES:
            raise MemoryError
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, _ERROR_CELL.sub(rb'\1"str"', content) if name.endswith(".xml") else content)
    return io.BytesIO(copy.getvalue())


def _rows(sheet: CalamineSheet) -> list[tuple[int, list[object]]]:
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > MAX_CELLS:
        raise MemoryError
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged downwards speaks for each of its rows.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        if left <= last_column:
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return [
        (number, [cell if type(cell) in (int, float) else str(cell) for cell in row])
        for number, row in enumerate(rows, 1)
        if any(cell != "" for cell in row)
    ]


def main() -> int:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS has no such limit.
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    try:
        book = CalamineWorkbook.from_filelike(_with_errors_as_text(io.BytesIO(sys.stdin.buffer.read())))
        sheets = {
            sheet.name: _rows(book.get_sheet_by_name(sheet.name))
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
        printed = json.dumps(sheets, ensure_ascii=False).encode()
    except (CalamineError, zipfile.BadZipFile):
        return UNREADABLE
    except MemoryError:
        return TOO_LARGE
    if len(printed) > MAX_UNPACKED_BYTES:
        return TOO_LARGE
    sys.stdout.buffer.write(printed)
    return 0


if __name__ == "__main__":
    sys.exit(main())
