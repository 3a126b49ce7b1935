"""The rows of a result, from which both its printed table and its pandas frame are made."""

import itertools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from credal.extras import require

if TYPE_CHECKING:
    from pandas import DataFrame

PRINTED_ROWS = 60

Cells = tuple[list[str], list[list[str]]]  # a header and rows, as text


class Table(NamedTuple):
    """Named columns, and rows of plain values. The rows are made on demand, and read once."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]

    def cells(self, shown: Sequence[str] | None = None, count: int | None = None) -> Cells:
        """Some columns as text. Given the `count` of its rows, a long table is cut short."""
        header = list(shown or self.columns)
        places = [self.columns.index(name) for name in header]
        leading = itertools.islice(self.rows, None if count is None else PRINTED_ROWS)
        rows = [[_text(row[at]) for at in places] for row in leading]
        if count is not None and count > len(rows):
            rows.append([f"({count - len(rows)} more)", *[""] * (len(header) - 1)])
        return header, rows

    def to_frame(self) -> "DataFrame":
        """All of it, for pandas."""
        return require("pandas", "pandas").DataFrame(list(self.rows), columns=list(self.columns))


def _text(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else "" if value is None else str(value)
