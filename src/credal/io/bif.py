"""BIF, in the dialects of bnlearn, JavaBayes, aGrUM and pgmpy."""

import math
import re

import numpy as np

from credal.errors import nearest
from credal.io.draft import Draft, TextDraft
from credal.io.quoting import QUOTED, unquote, without_comments

_COMMENT = r"//[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"
_KEYWORD = r"(?:property|type|variable|probability|table|default)\b"
# Some writers leave out the semicolon, so a line that starts a statement ends a property too.
_PROPERTY = rf'property\b((?:{QUOTED}|[^;"\n]|\n\s*+(?!{_KEYWORD}|[}}(]))*+);?'


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_SPACE = _pattern(r"[\s;]*+")
_NETWORK = _pattern(rf'network\b(?:{QUOTED}|[^{{"\n])*+\s*+\{{?')
_VARIABLE = _pattern(rf'variable\b\s*+({QUOTED}|[^{{}}";\n]++)\s*+\{{?')
_TYPE = _pattern(rf'type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{((?:{QUOTED}|[^}}"])*+)\}}')
_OTHER_TYPE = _pattern(r"type\s++(?!discrete)(\w++)")
_PROBABILITY = _pattern(rf'probability\s*+\(((?:{QUOTED}|[^{{}};"])*+)\{{')
_PROPERTY_STATEMENT = _pattern(_PROPERTY)
_CLOSE = _pattern(r"\}")
_ENTRY = _pattern(
    rf'[\s;]*+(?:\(((?:{QUOTED}|[^;")]++|\)(?=[^;)]*+\)))*+)\)|(table|default)\b)([^;{{}}]*+)[;]?'
)
_WORD = _pattern(rf'{QUOTED}|[^\s,|"]++')
_ITEM = _pattern(rf'{QUOTED}|[^\s,"][^,"]*+')


def read(file: str, text: str) -> Draft:
    """The variables and tables of a BIF file."""
    return _Reader(TextDraft(file, without_comments(text, _COMMENT))).read()


def _names(text: str, count: int) -> list[str]:
    """A list of states. Commas separate them; without commas, spaces or quotes do."""
    if '"' in text:
        return [unquote(item.rstrip()) for item in _ITEM.findall(text)]
    if "," in text or count == 1:
        return [name for item in text.split(",") if (name := item.strip())]
    return text.split()


class _Reader:
    def __init__(self, draft: TextDraft) -> None:
        self.draft, self.text, self.at = draft, draft.text, 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def unexpected(self, wanted: str) -> Exception:
        found = self.text[self.at : self.at + 30].partition("\n")[0]
        place = min(self.at, len(self.text.rstrip()))
        return self.draft.error(
            place, f"expected {wanted}, but {f'found {found!r}' if found else 'the file ends'}"
        )

    def skip_properties(self) -> None:
        while match := self.take(_PROPERTY_STATEMENT):
            words = match[1].replace('"', " ").lower().split()
            if words[:2] == ["function", "max"]:
                raise self.draft.error(match.start(), "noisy-max tables in BIF are not supported")
            if words[:1] == ["credal-set"]:
                raise self.draft.error(match.start(), "credal-set neighbourhoods are not supported")

    def read(self) -> Draft:
        blocks = []
        while True:
            if self.take(_NETWORK):
                self.skip_properties()
                self.take(_CLOSE)
            elif match := self.take(_VARIABLE):
                self.variable(unquote(match[1].strip()), match.start())
            elif match := self.take(_PROBABILITY):
                blocks.append((match, self.entries()))
            elif self.at == len(self.text):
                break
            else:
                raise self.unexpected("a network, variable or probability block")
        for header, entries in blocks:
            self.table(header, entries)
        return self.draft

    def variable(self, name: str, place: int) -> None:
        self.skip_properties()
        if other := self.take(_OTHER_TYPE):
            raise self.draft.error(
                place, f"variable {name!r} is {other[1]}, which is not supported"
            )
        if not (match := self.take(_TYPE)):
            raise self.unexpected(f"the type and states of {name!r}")
        states = _names(match[2], int(match[1]))
        if len(states) != int(match[1]):
            cause = f"variable {name!r} declares {match[1]} states, but lists {len(states)}"
            raise self.draft.error(match.start(), cause)
        self.draft.declare(name, states, place)
        self.skip_properties()
        if not self.take(_CLOSE):
            raise self.unexpected(f"'}}' after variable {name!r}")

    def entries(self) -> list[re.Match[str]]:
        entries = []
        while True:
            while match := _ENTRY.match(self.text, self.at):
                entries.append(match)
                self.at = match.end()
            if self.take(_CLOSE):
                return entries
            before = self.at
            self.skip_properties()
            if self.at == before:
                raise self.unexpected("a row, a table or '}'")

    def family(self, header: re.Match[str]) -> list[str]:
        inside = header[1].rstrip()
        if not inside.endswith(")"):
            raise self.draft.error(header.start(), "expected ')' after the table's variables")
        inside = inside[:-1]
        spaced = [name.strip() for name in re.split("[|,]", inside) if name.strip()]
        if '"' not in inside and all(name in self.draft.states for name in spaced):
            names = spaced
        else:
            names = [unquote(word) for word in _WORD.findall(inside)]
        if not names:
            raise self.draft.error(header.start(), "a table names no variable")
        return names

    def table(self, header: re.Match[str], entries: list[re.Match[str]]) -> None:
        draft, place = self.draft, header.start()
        name, *parents = self.family(header)
        *sizes, states = draft.shape(name, parents, place)
        rows = np.zeros((math.prod(sizes), states))
        places = np.full(len(rows), -1)
        positions = [{state: at for at, state in enumerate(draft.states[p])} for p in parents]
        keywords: dict[str, re.Match[str]] = {}
        labelled: set[int] = set()
        for entry in entries:
            at, words = entry.start(3), entry[3].replace(",", " ").split()
            if entry[2]:
                if keywords.setdefault(entry[2].lower(), entry) is not entry:
                    cause = f"{name!r} has several '{entry[2]}' statements"
                    tied = "; tables whose rows are tied together are not supported"
                    raise draft.error(at, cause + (tied if entry[2].lower() == "table" else ""))
                if entry[2].lower() == "table":
                    rows[:] = draft.numbers(words, rows.size, name, at).reshape(states, -1).T
                    places[:] = at
                continue
            row = self.rows_labelled(entry, parents, positions)
            if isinstance(row, int):
                if row in labelled:
                    raise draft.error(at, f"{draft.row_name(name, parents, row)} is given twice")
                labelled.add(row)
            else:
                draft.count_entries(len(row) * states, at)
            rows[row], places[row] = draft.numbers(words, states, name, at), at
        if "table" in keywords and labelled:
            raise draft.error(place, f"{name!r} has both a whole table and single rows")
        if default := keywords.get("default"):
            words, at = default[3].replace(",", " ").split(), default.start(3)
            rows[places < 0] = draft.numbers(words, states, name, at)
            places[places < 0] = at
        if places.min() < 0:
            raise draft.error(
                place, f"{draft.row_name(name, parents, int(places.argmin()))} is missing"
            )
        draft.define(name, parents, rows, place, places)

    def rows_labelled(
        self, entry: re.Match[str], parents: list[str], positions: list[dict[str, int]]
    ) -> int | np.ndarray:
        """The row that an entry names, or the rows if it has a `*`."""
        labels = _names(entry[1], len(parents))
        if len(labels) != len(parents):
            cause = f"the row names {len(labels)} states for {len(parents)} parents"
            raise self.draft.error(entry.start(1), cause)
        row: int | np.ndarray = 0
        for parent, label, position in zip(parents, labels, positions, strict=True):
            if label in position:
                row = row * len(position) + position[label]
            elif label == "*":
                row = np.add.outer(row * len(position), np.arange(len(position))).ravel()
            else:
                cause = f"{parent!r} has no state {label!r}; {nearest(label, position)}"
                raise self.draft.error(entry.start(1), cause)
        return row
