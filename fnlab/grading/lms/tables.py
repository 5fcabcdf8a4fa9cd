"""Reading a CSV or Excel file as rows of text, and looking up its columns."""

import csv
import io
import unicodedata
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from fnlab.courseware.errors import UserError

DELIMITERS = ",;\t"
# openpyxl has no error class for a corrupt workbook. XML parse errors derive from SyntaxError.
WORKBOOK_ERRORS = (
    EOFError,
    LookupError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Table:
    """A header, and the non-empty rows below it by 1-based row number, padded to its length."""

    file_name: str
    header: list[str]
    rows: dict[int, list[str]]


def read_grids(path: Path) -> list[list[list[str]]]:
    """Return the stripped cells of each worksheet, or of a CSV file under each delimiter."""
    try:
        grids = _read_workbook(path) if path.suffix.lower() == ".xlsx" else _read_csv(path)
    except UnicodeDecodeError as error:
        line_number = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(
            f"{path} is not UTF-8 text (line {line_number}). Excel's plain 'CSV' format uses "
            "another encoding. Pass the file as it was exported, or save it as 'CSV UTF-8'."
        ) from None
    except (OSError, csv.Error, *WORKBOOK_ERRORS) as error:
        raise UserError(
            f"{path} cannot be read ({error}). Pass the file as it was exported, or save it as "
            "'CSV UTF-8'."
        ) from None
    return [[[cell.strip() for cell in row] for row in grid] for grid in grids]


def build_table(file_name: str, grid: list[list[str]], header_index: int) -> Table:
    """Return the table whose header is `grid[header_index]`."""
    header = grid[header_index]
    rows = {}
    for row_number, row in enumerate(grid[header_index + 1 :], header_index + 2):
        if any(row[len(header) :]):
            raise UserError(
                f"Row {row_number} of {file_name} has more cells than the header. Export it again."
            )
        if any(row):
            padding = [""] * (len(header) - len(row))
            rows[row_number] = row[: len(header)] + padding
    return Table(file_name, header, rows)


def select_column(file_name: str, column: str, aliases: Mapping[str, tuple[str, ...]]) -> str:
    """Return the only heading that has `column` among its `aliases`, or raise a UserError."""
    headings = [
        heading
        for heading, names in aliases.items()
        if normalize_cell(column) in map(normalize_cell, names)
    ]
    if len(headings) != 1:
        choices = ", ".join(map(repr, headings or aliases))
        raise UserError(
            f"{file_name} has {len(headings) or 'no'} grade columns named {column!r}. "
            f"Pass --column with one of {choices}."
        )
    return headings[0]


def normalize_cell(text: str) -> str:
    """Return `text` case-folded, with single spaces between its words."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _read_workbook(path: Path) -> list[list[list[str]]]:
    import pandas as pd  # deferred, since the import is slow

    sheets = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    return [sheet.fillna("").to_numpy().tolist() for sheet in sheets.values()]


def _read_csv(path: Path) -> list[list[list[str]]]:
    text = path.read_text("utf-8-sig")
    return [
        list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
        for delimiter in sorted(DELIMITERS, key=text.count, reverse=True)
    ]
