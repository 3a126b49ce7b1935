"""CSV files, as people and spreadsheets save them."""

import csv
import io
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from credal.errors import FormatError
from credal.io.columns import Column, Columns, folded
from credal.io.text import decode, read_bytes
from credal.progress import progress_bar

MAX_DATA_BYTES = 2**31
SEPARATORS = ",;\t|"
HEAD_LINES = 200  # among which the header must be
_END = "\0end"
# A spreadsheet would run such a cell as a formula. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*(?![-+][\d.]+([eE][-+]?\d+)?\Z)\s*[-+=@]")


class Sheet:
    """A file's header, and an iterator over the lines and cells of the rows below it.

    The header is the row that has the most of the `expected` names.
    """

    def __init__(self, path: Path, expected: Collection[str], encoding: str | None = None) -> None:
        self.source, data = str(path), read_bytes(path, MAX_DATA_BYTES)
        try:  # an encoding that the user names is never second-guessed
            text = decode(data.decode(encoding).encode() if encoding else data)
        except (LookupError, UnicodeError) as error:
            raise FormatError(self.source, None, str(error)) from None
        del data
        if "\0" in text:
            raise FormatError(self.source, None, "it is not text; save it as CSV, in UTF-8")
        self.line_count = text.count("\n") + 1
        self._file = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="\n")
        head = list(itertools.islice(self._file, HEAD_LINES))
        names = set(map(folded, expected))
        _, skipped, self._separator = max(_header_ratings(head, names), default=((), 1, ""))
        if skipped > 0:
            raise FormatError(self.source, None, "it has no header")
        self.rows = self._read(itertools.chain(head[-skipped:], self._file), -skipped)
        self.header_line, header = next(self.rows)
        self.names = [unescaped(name.strip()) for name in header]
        while not self.names[-1]:
            self.names.pop()

    def _read(self, lines: Iterable[str], skipped: int) -> Iterator[tuple[int, list[str]]]:
        # An open quote would swallow the rest in silence, and with it this last line.
        reader = csv.reader(
            itertools.chain(lines, [_END]), delimiter=self._separator, skipinitialspace=True
        )
        line = skipped + 1
        try:
            for row in reader:
                if row and row[-1].endswith(_END):
                    if row != [_END]:
                        raise FormatError(self.source, line, "a quotation mark is never closed")
                    return
                yield line, row
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            raise FormatError(self.source, line, f"{error}; is a quotation mark open?") from None

    def fitted(self, row: list[str]) -> list[str]:
        """A row with one cell for each name. Raises `ValueError` if it has another number."""
        width = len(self.names)
        if not "".join(row).strip():
            return [""] * width
        if len(row) < width or "".join(row[width:]).strip():
            raise ValueError(f"the header has {width} cells, but this row has {len(row)}")
        return row[:width]


def _header_ratings(head: list[str], names: set[str]) -> Iterator[tuple[tuple[int, ...], int, str]]:
    """For each line and separator: how like a header it is, and the lines above it, negated."""
    for rank, separator in enumerate(SEPARATORS):
        rows = []
        for line in head:
            short = line[: csv.field_size_limit()]
            cells = next(csv.reader([short], delimiter=separator, skipinitialspace=True), [])
            rows.append([unescaped(folded(cell)) for cell in cells])
        widths = [len(row) for row in rows if any(row)]
        usual = max(set(widths), key=lambda width: (widths.count(width), width), default=0)
        for number, row in enumerate(rows):
            if any(row):
                filled = min(sum(map(bool, row)), usual)
                matched = len(names.intersection(row))
                # A header may leave one cell empty, above an index; a title leaves more.
                is_full = filled >= (usual - 1 if usual > 2 else usual)
                yield (matched, usual, is_full, -number, -rank), -number, separator


def read_columns(
    path: Path, expected: Collection[str], encoding: str | None, progress: bool
) -> Columns:
    """All of a file but its blank rows, and any repeats of the header."""
    sheet = Sheet(path, expected, encoding)
    numbers = defaultdict[str, int](itertools.count().__next__)
    cells, lines, width = array("i"), array("i"), len(sheet.names)
    number_of = numbers.__getitem__
    with progress_bar(progress, total=sheet.line_count, desc="reading", unit=" rows") as bar:
        for line, row in sheet.rows:
            try:
                cells.fromlist([*map(number_of, row if len(row) == width else sheet.fitted(row))])
            except ValueError as error:
                raise FormatError(sheet.source, line, str(error)) from None
            lines.append(line)
            if not line % 4096:
                bar.update(line - bar.n)
    spellings = [unescaped(spelling.strip()) for spelling in numbers]
    table, texts = np.frombuffer(cells, np.intc).reshape(-1, width), np.array(spellings, object)
    is_kept = np.ones(len(table), bool)
    for pattern in [[""] * width] + [sheet.names] * (width > 1):
        same = np.arange(len(table))
        for position, text in enumerate(pattern):
            same = same[texts[table[same, position]] == text]
        is_kept[same] = False
    return Columns(
        sheet.source,
        sheet.names,
        sheet.header_line,
        np.frombuffer(lines, np.intc)[is_kept],
        read=lambda position: Column(table[:, position][is_kept], spellings),
        length=int(is_kept.sum()),
    )


def escaped(cell: str) -> str:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unescaped(cell: str) -> str:
    """The text that `escaped` was given."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def write_rows(file: TextIO, rows: Iterable[Iterable[object]]) -> None:
    """Write rows as CSV, with text kept as text."""
    safe = ([escaped(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(file, lineterminator="\n").writerows(safe)
