"""BIF, in the dialects of bnlearn, JavaBayes, aGrUM and pgmpy."""

import itertools
import math
import re

import numpy as np

from credal.errors import nearest
from credal.io.networks.draft import Draft, words
from credal.io.networks.quoting import QUOTED, is_identifier, quote, unquote, without_comments
from credal.io.networks.scanner import Scanner, pattern
from credal.model.checks import RowError
from credal.model.network import Network
from credal.model.rows import Rows
from credal.model.sets import Vertices

_COMMENT = r"//[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"
_KEYWORD = r"(?:property|type|variable|probability|table|default)\b"
# Some writers leave out the semicolon, so a line that starts a statement ends a property too.
_PROPERTY = rf'property\b((?:{QUOTED}|[^;"\n]|\n\s*+(?!{_KEYWORD}|[}}(]))*+);?'


_NETWORK = pattern(rf'network\b(?:{QUOTED}|[^{{"\n])*+\s*+\{{?')
_VARIABLE = pattern(rf'variable\b\s*+({QUOTED}|[^{{}}";\n]++)\s*+\{{?')
_TYPE = pattern(rf'type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{((?:{QUOTED}|[^}}"])*+)\}}')
_OTHER_TYPE = pattern(r"type\s++(?!discrete)(\w++)")
_PROBABILITY = pattern(rf'probability\s*+\(((?:{QUOTED}|[^{{}};"])*+)\{{')
_PROPERTY_STATEMENT = pattern(_PROPERTY)
_CLOSE = pattern(r"\}")
# A state may hold brackets, so a row's label ends at the last `)` before its numbers.
_LABEL = rf'(?:{QUOTED}|[^")]++|\)(?=[^;{{}}()\[\]]*+[()\[\]]))*+'
_ENTRY = pattern(rf"[\s;]*+(?:\(({_LABEL})\)|(table|default)\b)([^;{{}}]*+)[;]?")
_WORD = pattern(rf'{QUOTED}|[^\s,|"]++')
_ITEM = pattern(rf'{QUOTED}|[^\s,"][^,"]*+')
_INSIDE = r"[^()\[\]]*+[)\[\]]"  # an interval may end as in (0, 1], [0, 1) or [0, 1[
_BRACKETED_ITEM = pattern(rf"(?=[^\s,])(?:\]{_INSIDE})?+(?:[(\[]{_INSIDE}|[^,])*+")


def read(file: str, text: str) -> Draft:
    """The variables and tables of a BIF file."""
    return _Reader(file, without_comments(text, _COMMENT)).read()


def unsupported_property(text: str) -> str | None:
    """Why a network with this property cannot be read, if the property changes its meaning."""
    start = text[:100].replace('"', " ").lower().split()
    if start[:2] == ["function", "max"]:
        return "noisy-max tables are supported only in XDSL"
    return "credal-set neighbourhoods are not supported" if start[:1] == ["credal-set"] else None


def _names(text: str, count: int) -> list[str]:
    """A list of states. Commas separate them; without commas, spaces or quotes do."""
    if '"' in text:
        return [unquote(item.rstrip()) for item in _ITEM.findall(text)]
    if "," in text or count == 1:
        names = [name for item in text.split(",") if (name := item.strip())]
        if len(names) > count:  # pgmpy leaves the comma of an interval unquoted
            whole = [item.strip() for item in _BRACKETED_ITEM.findall(text)]
            return whole if len(whole) == count else names
        return names
    return text.split()


class _Reader(Scanner):
    def skip_properties(self) -> None:
        while match := self.take(_PROPERTY_STATEMENT):
            if cause := unsupported_property(match[1]):
                raise self.error(match.start(), cause)

    def read(self) -> Draft:
        blocks = []
        while True:
            if self.take(_NETWORK):
                self.skip_properties()
                self.take(_CLOSE)
            elif match := self.take(_VARIABLE):
                self.variable(unquote(match[1].strip()), match.start())
            elif match := self.take(_PROBABILITY):
                blocks.append((match, self.statements()))
            elif self.is_finished:
                break
            elif not self.take(_CLOSE):  # a stray one between blocks can hide nothing
                raise self.unexpected("a network, variable or probability block")
        for header, entries in blocks:
            self.define_table(header, entries)
        return self

    def variable(self, name: str, place: int) -> None:
        self.skip_properties()
        if other := self.take(_OTHER_TYPE):
            raise self.error(place, f"variable {name!r} is {other[1]}, which is not supported")
        if not (match := self.take(_TYPE)):
            raise self.unexpected(f"the type and states of {name!r}")
        states = _names(match[2], int(match[1]))
        if len(states) != int(match[1]):
            cause = f"variable {name!r} declares {match[1]} states, but lists {len(states)}"
            raise self.error(match.start(), cause)
        self.declare(name, states, place)
        self.skip_properties()
        if not self.take(_CLOSE):
            raise self.unexpected(f"'}}' after variable {name!r}")

    def statements(self) -> list[re.Match[str]]:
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
            raise self.error(header.start(), "expected ')' after the table's variables")
        inside = inside[:-1]
        spaced = [name.strip() for name in re.split("[|,]", inside) if name.strip()]
        if '"' not in inside and all(name in self.states for name in spaced):
            names = spaced
        else:
            names = [unquote(word) for word in _WORD.findall(inside)]
        if not names:
            raise self.error(header.start(), "a table names no variable")
        return names

    def define_table(self, header: re.Match[str], entries: list[re.Match[str]]) -> None:
        place = header.start()
        name, *parents = self.family(header)
        *sizes, states = self.shape(name, parents, place)
        if sum((entry[2] or "").lower() == "table" for entry in entries) > 1:
            self.define(name, parents, self.extensive(name, parents, entries), place)
            return
        rows = np.zeros((math.prod(sizes), states))
        places = np.full(len(rows), -1)
        positions = [{state: at for at, state in enumerate(self.states[p])} for p in parents]
        keywords: dict[str, re.Match[str]] = {}
        labelled: set[int] = set()
        for entry in entries:
            at = entry.start(3)
            if entry[2]:
                if keywords.setdefault(entry[2].lower(), entry) is not entry:
                    raise self.error(at, f"{name!r} has several '{entry[2]}' statements")
                if entry[2].lower() == "table":
                    rows[:] = self.table(entry[3], rows.shape, name, at).reshape(states, -1).T
                    places[:] = at
                continue
            row = self.rows_labelled(entry, parents, positions)
            if isinstance(row, int):
                if row in labelled:
                    raise self.error(at, f"{self.row_name(name, parents, row)} is given twice")
                labelled.add(row)
            else:
                self.count_entries(len(row) * states, at)
            rows[row], places[row] = self.table(entry[3], [states], name, at), at
        if "table" in keywords and labelled:
            raise self.error(place, f"{name!r} has both a whole table and single rows")
        if default := keywords.get("default"):
            at = default.start(3)
            rows[places < 0] = self.table(default[3], [states], name, at)
            places[places < 0] = at
        if places.min() < 0:
            raise self.error(
                place, f"{self.row_name(name, parents, int(places.argmin()))} is missing"
            )
        self.define(name, parents, rows, place, places)

    def extensive(self, name: str, parents: list[str], entries: list[re.Match[str]]) -> Rows:
        """JavaBayes' credal set: the hull of whole tables. A root's are the vertices of its row."""
        shape, tables = self.sizes(name, parents, entries[0].start(3)), []
        self.count_entries((len(entries) - 1) * math.prod(shape), entries[0].start(3))
        for entry in entries:
            at = entry.start(3)
            if (entry[2] or "").lower() != "table":
                raise self.error(at, f"{name!r} has both whole tables and single rows")
            rows = self.table(entry[3], shape, name, at).reshape(shape[-1], -1).T
            try:
                tables.append(Rows.of_points(rows.copy()))
            except RowError as error:
                cause = f"{self.row_name(name, parents, error.row)}: {error}"
                raise self.error(at, cause) from None
        if parents:
            return Rows.of_tables(tables)
        return Rows.of_sets([Vertices([own.lower[0] for own in tables])], shape[-1])

    def rows_labelled(
        self, entry: re.Match[str], parents: list[str], positions: list[dict[str, int]]
    ) -> int | np.ndarray:
        """The row that an entry names, or the rows if it has a `*`."""
        labels = _names(entry[1], len(parents))
        if len(labels) != len(parents):
            cause = f"the row names {len(labels)} states for {len(parents)} parents"
            raise self.error(entry.start(1), cause)
        row: int | np.ndarray = 0
        for parent, label, position in zip(parents, labels, positions, strict=True):
            if label in position:
                row = row * len(position) + position[label]
            elif label == "*":
                row = np.add.outer(row * len(position), np.arange(len(position))).ravel()
            else:
                cause = f"{parent!r} has no state {label!r}; {nearest(label, position)}"
                raise self.error(entry.start(1), cause)
        return row


def write(net: Network) -> str:
    """A precise network, with labelled rows."""
    lines = ["network unnamed {", "}"]
    for node in net:
        states = f"[ {len(node.states)} ] {{ {', '.join(map(_state_word, node.states))} }}"
        lines += [f"variable {_word(node.name)} {{", f"  type discrete {states};", "}"]
    for node in net:
        given = f" | {', '.join(map(_word, node.parents))}" if node.parents else ""
        lines.append(f"probability ( {_word(node.name)}{given} ) {{")
        labels = itertools.product(*(map(_state_word, states) for states in node.parent_states))
        for label, row in zip(labels, node.rows.lower, strict=True):
            start = f"({', '.join(label)})" if label else "table"
            lines.append(f"  {start} {', '.join(words(row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"


def _word(name: str) -> str:
    return name if is_identifier(name) else quote(name)


def _state_word(state: str) -> str:
    return state if re.fullmatch(r"\d[\w]*", state, re.ASCII) else _word(state)
