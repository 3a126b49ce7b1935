"""The rows of a data set as evidence. A bad row is kept, with its fault."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from credal.errors import FormatError, nearest
from credal.io.cases import listed, no_such_state, parse_markers
from credal.io.columns import Header, Matcher
from credal.io.frames import Data, open_data
from credal.io.spreadsheets import Sheet, unescaped
from credal.model.network import Network


class Case(NamedTuple):
    """A row's cells, and the states that they name. A cell such as `a|b` names several."""

    cells: list[str]
    states: dict[str, tuple[str, ...]]
    fault: FormatError | None


def read_cases(
    data: Data,
    net: Network,
    ignore: str | Collection[str],
    missing: str | Collection[str],
    encoding: str | None,
) -> tuple[list[str], list[Case]]:
    """The header and the cases. A column that is no variable must be one to `ignore`."""
    names, markers = [node.name for node in net], parse_markers(missing)
    ignored = listed(ignore)
    columns, rows = _rows(data, names + ignored, encoding)
    skipped = set(columns.find(ignored).values())
    positions = {name: at for name, at in columns.find(names).items() if at not in skipped}
    for at, name in enumerate(columns.names):
        if name and at not in skipped and at not in positions.values():
            advice = f"if it is no evidence, pass ignore=[{name!r}] (--ignore {name!r})"
            raise columns.error(None, f"no variable is {name!r}; {nearest(name, names)}; {advice}")
    matchers, cases = {name: Matcher(net[name].states) for name in positions}, []
    for number, (cells, cause) in enumerate(rows):
        states = {}
        for name, at in positions.items():
            if cells[at] not in markers:
                states[name] = _states(matchers[name], cells[at])
                if not (states[name] or cause):
                    cause = no_such_state(name, cells[at], net[name].states)
        cases.append(Case(cells, states, columns.error(number, cause) if cause else None))
    return columns.names, cases


def _states(matcher: Matcher, cell: str) -> tuple[str, ...]:
    for parts in ([cell], [f"{cell}.0"] * cell.isdecimal(), cell.split("|")):
        found = [index for part in parts if (index := matcher.find(part)) is not None]
        if parts and len(found) == len(parts):
            return tuple(matcher.names[index] for index in found)
    return ()


def _rows(
    data: Data, expected: list[str], encoding: str | None
) -> tuple[Header, Iterator[tuple[list[str], str]]]:
    if not isinstance(data, str | os.PathLike):
        columns = open_data(data, expected)
        read = map(columns.read, range(len(columns.names)))
        texts = [[column.spellings[cell] for cell in column.cells.tolist()] for column in read]
        return columns, ((list(cells), "") for cells in zip(*texts, strict=True))
    sheet, lines = Sheet(Path(data), expected, encoding), list[int]()

    def rows() -> Iterator[tuple[list[str], str]]:
        for line, row in sheet.rows:
            cells, cause = [unescaped(cell.strip()) for cell in row], ""
            try:
                cells = sheet.fitted(cells)
            except ValueError as error:
                cells, cause = (cells + [""] * len(sheet.names))[: len(sheet.names)], str(error)
            if cause or (any(cells) and (cells != sheet.names or len(cells) == 1)):
                lines.append(line)
                yield cells, cause

    return Header(sheet.source, sheet.names, sheet.header_line, lines), rows()
