"""Conversion of an HTML output to plain text, with tables in aligned columns."""

import re
from contextlib import suppress
from html.parser import HTMLParser

MAX_HTML_LENGTH = 5_000_000  # characters
MAX_TABLE_CELLS = 100_000  # per output, counting each position that a cell spans
MAX_PADDED_WIDTH = 60  # a longer cell is kept whole, but does not widen its column
TRUNCATION_MARKER = "\n[truncated]"

_INVISIBLE_TAGS = {"script", "style", "svg", "template", "button"}
_VOID_TAGS = {"br", "col", "hr", "img", "input", "link", "meta"}
_LINE_BREAK_TAGS = {"br", "caption", "div", "hr", "li", "p", "pre", "h1", "h2", "h3", "h4", "h5"}


def convert_html_to_text(html: str) -> str:
    """Return the visible text of `html`, which may be malformed.

    >>> print(convert_html_to_text("<table><tr><th>k<th>accuracy<tr><td>15<td>0.9</table>"))
     k  accuracy
    15       0.9
    """
    extractor = _TextExtractor()
    try:
        # The final tag flushes pending text. close() takes quadratic time on unterminated tags.
        extractor.feed(html[:MAX_HTML_LENGTH] + "<br>")
        is_truncated = len(html) > MAX_HTML_LENGTH
    except (_TableTooLargeError, AssertionError):  # HTMLParser asserts on a malformed "<!["
        is_truncated = True
    text = extractor.get_text()
    if text and is_truncated:
        return text + TRUNCATION_MARKER
    return text


class _TableTooLargeError(Exception):
    """The HTML has more than MAX_TABLE_CELLS table cells."""


class _Table:
    """A grid of text. A merged cell has its text at its first position."""

    def __init__(self) -> None:
        self._cells: dict[tuple[int, int], list[str]] = {}
        self._row_index = -1
        self._column_index = 0

    def add_row(self) -> None:
        self._row_index += 1
        self._column_index = 0

    def add_cell(self, row_span: int, column_span: int) -> list[str]:
        """Append a cell to the current row, and return the list for its text fragments."""
        while (self._row_index, self._column_index) in self._cells:
            self._column_index += 1
        for row_index in range(self._row_index, self._row_index + row_span):
            for column_index in range(self._column_index, self._column_index + column_span):
                self._cells[row_index, column_index] = []
        return self._cells[self._row_index, self._column_index]

    def format_text(self) -> str:
        texts = {key: " ".join("".join(parts).split()) for key, parts in self._cells.items()}
        widths: dict[int, int] = {}
        for (_, column_index), text in texts.items():
            width = min(len(text), MAX_PADDED_WIDTH)
            widths[column_index] = max(widths.get(column_index, 0), width)
        rows: dict[int, list[str]] = {}
        for (row_index, column_index), text in sorted(texts.items()):
            rows.setdefault(row_index, []).append(text.rjust(widths[column_index]))
        return "\n".join("  ".join(row) for row in rows.values())


class _TextExtractor(HTMLParser):
    """Collects text and tables. The text of a nested table goes into the enclosing cell."""

    def __init__(self) -> None:
        super().__init__()
        self._fragments: list[str] = []
        self._destination = self._fragments  # or the fragments of the current table cell
        self._table = _Table()
        self._table_depth = 0
        self._cell_count = 0
        self._invisible_tag = ""  # of the outermost invisible element that is open
        self._invisible_depth = 0

    def get_text(self) -> str:
        self._flush_table()
        lines = "".join(self._fragments).splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        if self._invisible_depth:
            if tag == self._invisible_tag:
                self._invisible_depth += 1
        elif _is_invisible(tag, attributes):
            self._invisible_tag = tag
            self._invisible_depth = 1
        elif tag == "table":
            self._table_depth += 1
        elif tag == "tr" and self._table_depth == 1:
            self._table.add_row()
        elif tag in ("td", "th") and self._table_depth == 1:
            self._start_cell(attributes)
        elif tag in ("td", "th") or tag in _LINE_BREAK_TAGS:
            self._destination.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if self._invisible_depth:
            if tag == self._invisible_tag:
                self._invisible_depth -= 1
        elif tag == "table" and self._table_depth:
            self._table_depth -= 1
            if not self._table_depth:
                self._flush_table()
        elif tag in _LINE_BREAK_TAGS:
            self._destination.append("\n")

    def handle_data(self, data: str) -> None:
        if not self._invisible_depth:
            self._destination.append(data)

    def _start_cell(self, attributes: dict[str, str | None]) -> None:
        row_span = _parse_span(attributes.get("rowspan"))
        column_span = _parse_span(attributes.get("colspan"))
        self._cell_count += row_span * column_span
        if self._cell_count > MAX_TABLE_CELLS:
            raise _TableTooLargeError
        self._destination = self._table.add_cell(row_span, column_span)

    def _flush_table(self) -> None:
        self._fragments.append(f"\n{self._table.format_text()}\n")
        self._table = _Table()
        self._destination = self._fragments


def _is_invisible(tag: str, attributes: dict[str, str | None]) -> bool:
    """Return True if an element has content that is not displayed as text.

    scikit-learn and xarray hide their interactive views this way, beside a plain-text fallback.
    """
    if tag in _VOID_TAGS or tag in ("td", "th", "tr"):  # these need no end tag
        return False
    if tag in _INVISIBLE_TAGS or "hidden" in attributes:
        return True
    return re.search(r"display:\s*none", attributes.get("style") or "") is not None


def _parse_span(value: str | None) -> int:
    with suppress(ValueError):
        return max(int(value or 1), 1)
    return 1
