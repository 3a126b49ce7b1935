"""From the spellings in a column to the states of a variable."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from credal.arrays import Ints
from credal.errors import QueryError, nearest
from credal.io.columns import Column, Columns, Matcher, folded, tidy
from credal.model.node import States

MISSING = -1
CASE_RULES = (None, "merge", "keep")


def listed(names: str | Collection[str]) -> list[str]:
    """One name, or several, as a list."""
    return [names] if isinstance(names, str) else list(names)


def parse_markers(missing: str | Collection[str]) -> frozenset[str]:
    """The spellings that mean a missing cell."""
    return frozenset(["", *(str(marker).strip() for marker in listed(missing))])


def codes_for(
    columns: Columns, column: Column, name: str, states: States, markers: frozenset[str]
) -> Ints:
    """Each cell's state among those given, or `MISSING`."""
    matcher, meanings, unknown = Matcher(states), {}, []
    for number in column.census():
        spelling = column.spellings[number]
        state = MISSING if spelling in markers else matcher.find(spelling)
        if state is None and column.is_numeric:
            state = matcher.find(f"{spelling}.0")
        if state is None:
            unknown.append(number)
        else:
            meanings[number] = state
    if unknown:
        row = int(np.isin(column.cells, unknown).argmax())
        raise columns.error(row, no_such_state(name, column.spellings[column.cells[row]], states))
    return _recoded(column, meanings)


def no_such_state(name: str, spelling: str, states: States) -> str:
    """Why a cell is refused."""
    return f"{name!r} has no state {spelling!r}; {nearest(spelling, states)}"


def states_in(
    columns: Columns, column: Column, name: str, markers: frozenset[str], case: str | None
) -> tuple[States, Ints]:
    """The states that a column shows, in its own order or else sorted, and each cell's state."""
    if case not in CASE_RULES:
        raise QueryError(f"case must be 'merge' or 'keep', not {case!r}")
    census = column.census()
    texts = {n: tidy(column.spellings[n]) for n in census if column.spellings[n] not in markers}
    counts = Counter({tidy(state): 0 for state in column.declared if state not in markers})
    for number, text in texts.items():
        counts[text] += census[number]
    alike = defaultdict(list)
    for text in counts:
        alike[text if case == "keep" else folded(text)].append(text)
    chosen = {}
    for group in alike.values():
        chosen.update(dict.fromkeys(group, max(sorted(group), key=counts.__getitem__)))
        if fault := _fault(group, case):
            rarest = min(group, key=lambda text: counts[text] or np.inf)
            is_rarest = np.isin(column.cells, [n for n, text in texts.items() if text == rarest])
            raise columns.error(int(is_rarest.argmax()), f"column {name!r} has {fault}")
    states = list(dict.fromkeys(chosen.values()))
    if not column.declared:
        states.sort(
            key=lambda state: (not state.isdecimal(), len(state) * state.isdecimal(), state)
        )
    position = {state: index for index, state in enumerate(states)}
    meanings = {n: position[chosen[texts[n]]] if n in texts else MISSING for n in census}
    return tuple(states), _recoded(column, meanings)


def _fault(spellings: Sequence[str], case: str | None) -> str | None:
    if "\n" in spellings[0]:
        return "a line break in a cell; is a quotation mark out of place?"
    if len(spellings) > 1 and case is None:
        return (
            f"{' and '.join(map(repr, sorted(spellings)))}, which differ only in letter case; pass"
            " case='merge' (--case merge) for one state, or case='keep' (--case keep) for several"
        )
    return None


def _recoded(column: Column, meanings: dict[int, int]) -> Ints:
    table = np.zeros(len(column.spellings), np.int32)
    table[list(meanings)] = list(meanings.values())
    return table.take(column.cells)
