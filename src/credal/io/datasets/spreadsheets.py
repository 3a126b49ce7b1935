"""CSV files, as people and spreadsheets save them."""

import csv
import functools
import itertools
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from credal.arrays import Ints
from credal.errors import FormatError
from credal.io.datasets.columns import Column, Columns, Header
from credal.io.datasets.lines import Lines, Unsplittable, open_lines
from credal.io.datasets.regular import regular_columns
from credal.io.datasets.repeats import IN_DOUBT, Expected, is_repeat
from credal.io.datasets.spellings import folded
from credal.progress import progress_bar

MAX_DATA_BYTES = 2**31  # of a file that is held whole
SEPARATORS = ",;\t|"
FIRST_LINES = 4  # enough if the very first has all the names
HEAD_LINES = 200  # among which the header must be
MIN_BLOCKED_BYTES = 2**14  # a smaller file is not worth importing Arrow
BLOCK = 2**20  # characters that Arrow parses at once
BLOCK_PER_COLUMN = 2**15  # or more, as each of its arrays has a fixed cost
_Report = Callable[[], None]
_END = "\0end"
# A spreadsheet would run such a cell as a formula. An apostrophe before it keeps it text.
_FORMULA = re.compile(r"'*(?![-+][\d.]+([eE][-+]?\d+)?\Z)\s*[-+=@]")


class Sheet(Header):
    """A file's header, which is the row with the most of the `expected` names, and its rows."""

    def __init__(self, lines: Lines, expected: Collection[str]) -> None:
        names = set(map(folded, expected))
        for count in (FIRST_LINES, HEAD_LINES):
            ratings = _header_ratings(list(itertools.islice(lines, count)), names)
            (matched, *_), above, self.separator = max(ratings, default=((0,), 1, ""))
            if above == 0 and matched == len(names) > 1:
                break
        if above > 0:
            raise FormatError(lines.source, None, "it has no header")
        self.source, self._text, self._skipped = lines.source, lines, -above
        self.header_line, header = next(self._read())
        self.names = [_cell_text(name) for name in header]
        while not self.names[-1]:
            self.names.pop()

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """The line and the cells of each row below the header."""
        return itertools.islice(self._read(), 1, None)

    def _read(self) -> Iterator[tuple[int, list[str]]]:
        skipped = self._skipped
        lines = itertools.islice(self._text, skipped, None)
        # An open quote would swallow the rest in silence, and with it this last line.
        reader = csv.reader(
            itertools.chain(lines, [_END]), delimiter=self.separator, skipinitialspace=True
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
    as_name = functools.cache(lambda cell: unescaped(folded(cell)))
    for rank, separator in enumerate(SEPARATORS):
        rows = []
        for line in head:
            short = line[: csv.field_size_limit()]
            cells = next(csv.reader([short], delimiter=separator, skipinitialspace=True), [])
            rows.append(list(map(as_name, cells)))
        widths = [len(row) for row in rows if any(row)]
        usual = max(set(widths), key=lambda width: (widths.count(width), width), default=0)
        for number, row in enumerate(rows):
            if any(row):
                filled = min(sum(map(bool, row)), usual)
                matched = len(names.intersection(row))
                # A header may leave one cell empty, above an index; a title leaves more.
                is_full = filled >= (usual - 1 if usual > 2 else usual)
                yield (matched, usual, is_full, -number, -rank), -number, separator


def read_columns(path: Path, expected: Expected, encoding: str | None, progress: bool) -> Columns:
    """All of a file but its blank rows, and any repeats of the header."""
    with (
        open_lines(path, encoding, MAX_DATA_BYTES) as text,
        progress_bar(progress, total=text.size, desc="reading", unit="B", unit_scale=True) as bar,
    ):
        sheet = Sheet(text, expected)

        def report() -> None:
            bar.update(text.position - bar.n)

        columns, lines = _by_blocks(sheet, text, report) or _by_rows(sheet, report)
    like_header = _rows_spelt(sheet.names, columns)
    is_kept = np.ones(len(lines), bool)
    is_kept[_rows_spelt([""] * len(columns), columns)] = is_kept[like_header] = False

    def read(position: int) -> Column:
        cells, spellings, _ = columns[position]
        return Column(np.ascontiguousarray(cells) if is_kept.all() else cells[is_kept], spellings)

    def shown(position: int) -> set[str]:
        return {columns[position].spellings[number] for number in read(position).census()} - {""}

    if len(like_header):
        verdict = is_repeat(sheet, expected, shown)
        if verdict is None:
            raise FormatError(sheet.source, int(lines[like_header[0]]), IN_DOUBT)
        is_kept[like_header] = not verdict
    place = sheet.source, sheet.names, sheet.header_line, lines[is_kept]
    return Columns(*place, read=read, length=int(is_kept.sum()))


def _by_blocks(sheet: Sheet, text: Lines, report: _Report) -> tuple[list[Column], Ints] | None:
    """As `_by_rows`, but fast; or None if the file is small, or its rows are not regular."""
    if text.size < MIN_BLOCKED_BYTES or not (first := next(sheet.rows(), None)):
        return None
    line, width, named = first[0], max(len(first[1]), len(sheet.names)), len(sheet.names)

    def blocks() -> Iterator[bytes]:
        for block in text.blocks(line - 1, max(BLOCK, BLOCK_PER_COLUMN * width)):
            report()
            yield block

    try:
        found = regular_columns(blocks(), sheet.separator, width)
    except Unsplittable:
        return None
    if found is None or any("".join(column.spellings).strip() for column in found[named:]):
        return None
    columns = [Column(cells, list(map(_cell_text, own))) for cells, own, _ in found[:named]]
    return columns, np.arange(line, line + len(columns[0].cells), dtype=np.intc)


def _by_rows(sheet: Sheet, report: _Report) -> tuple[list[Column], Ints]:
    """The columns, and each row's line."""
    numbers = defaultdict[str, int](itertools.count().__next__)
    cells, lines, width = array("i"), array("i"), len(sheet.names)
    number_of = numbers.__getitem__
    for line, row in sheet.rows():
        try:
            cells.fromlist([*map(number_of, row if len(row) == width else sheet.fitted(row))])
        except ValueError as error:
            raise FormatError(sheet.source, line, str(error)) from None
        lines.append(line)
        if not line % 4096:
            report()
    spellings, table = list(map(_cell_text, numbers)), np.frombuffer(cells, np.intc)
    columns = [Column(own, spellings) for own in table.reshape(-1, width).T]
    return columns, np.frombuffer(lines, np.intc)


def _rows_spelt(pattern: list[str], columns: list[Column]) -> NDArray[np.intp]:
    same = np.arange(len(columns[0].cells))
    for text, (cells, spellings, _) in zip(pattern, columns, strict=True):
        if not len(same) or text not in spellings:
            return same[:0]
        same = same[(np.array(spellings, object) == text)[cells[same]]]
    return same


def _cell_text(cell: str) -> str:
    """What a cell in a file says."""
    return unescaped(cell.strip())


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
