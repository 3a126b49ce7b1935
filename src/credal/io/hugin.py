"""Hugin's NET language, as Hugin, SamIam, bnlearn, pgmpy and aGrUM write it."""

import itertools
import math
import re

from credal.io.draft import Draft, first_parent_fastest, words
from credal.io.layout import positions
from credal.io.quoting import QUOTED, identifiers, quote, unquote, without_comments
from credal.io.scanner import Scanner, pattern
from credal.model.network import Network
from credal.model.node import Node

_NET = pattern(r"net\s*+\{")
_CLASS = pattern(r"class\s++\w++\s*+\{")
_NODE = pattern(rf'(?:discrete\s++)?node\s++({QUOTED}|[^\s{{}}"]++)\s*+\{{')
_OTHER = pattern(
    r"(?:discrete\s++)?(continuous|decision|utility|function|instance|temporal)"
    r"\s++(?:node\s++)?([^\s{:]++)"
)
_POTENTIAL = pattern(rf'potential\s*+\(((?:{QUOTED}|[^{{}}()"]++)*+)\)\s*+\{{')
_ATTRIBUTE = pattern(rf'(\w++)\s*+=((?:{QUOTED}|[^;"{{}}=]++|(?<=[<>=!])=|=(?==))*+);')
_CLOSE = pattern(r"\}")
_WORD = pattern(rf'{QUOTED}|[^\s(),"]++')
_NAME = pattern(rf'{QUOTED}|\||[^\s|,"]++')

Attributes = dict[str, re.Match[str]]


def read(file: str, text: str) -> Draft:
    """The variables and tables of a NET file."""
    scanner = Scanner(file, without_comments(text, r"%[^\n]*+"))
    scanner.has_weights, potentials, software = True, [], ""
    if is_class := scanner.take(_CLASS):
        _attributes(scanner)
    while not (is_class and scanner.take(_CLOSE)):
        if scanner.take(_NET):
            software = _value(_block(scanner), "software")
        elif match := scanner.take(_NODE):
            _declare(scanner, unquote(match[1]), _block(scanner), match.start())
        elif match := scanner.take(_POTENTIAL):
            potentials.append((match, _block(scanner)))
        elif match := scanner.take(_OTHER):
            cause = f"node {match[2]!r} is of the unsupported kind {match[1]!r}"
            raise scanner.error(match.start(), cause)
        elif is_class or not scanner.is_finished:
            raise scanner.unexpected("a net, node or potential block")
        else:
            break
    if not scanner.is_finished:
        raise scanner.unexpected("the end")
    for header, attributes in potentials:
        _define(scanner, header, attributes, text if "aGrUM" in software else "")
    return scanner


def _attributes(scanner: Scanner) -> Attributes:
    found: Attributes = {}
    while match := scanner.take(_ATTRIBUTE):
        key = match[1].lower()
        if found.setdefault(key, match) is not match and key in ("states", "data"):
            raise scanner.error(match.start(), f"the attribute {key!r} is given twice")
    return found


def _block(scanner: Scanner) -> Attributes:
    attributes = _attributes(scanner)
    if not scanner.take(_CLOSE):
        raise scanner.unexpected("'name = value;' or '}'")
    return attributes


def _value(attributes: Attributes, key: str) -> str:
    return attributes[key][2] if key in attributes else ""


def _list(attributes: Attributes, key: str) -> list[str]:
    return [unquote(word) for word in _WORD.findall(_value(attributes, key))]


def _declare(draft: Draft, name: str, attributes: Attributes, place: int) -> None:
    states, values = _list(attributes, "states"), _list(attributes, "state_values")
    if values and not any(states):  # a numbered or interval node need not label its states
        is_interval = "interval" in _value(attributes, "subtype")
        states = [f"{a} - {b}" for a, b in itertools.pairwise(values)] if is_interval else values
    draft.declare(name, states, place)
    draft.rename(name, "".join(_list(attributes, "credal_name")) or name, states)


def _define(draft: Draft, header: re.Match[str], attributes: Attributes, agrum_text: str) -> None:
    family, place = _NAME.findall(header[1]), header.start()
    if not family or family[1:2] not in ([], ["|"]):
        raise draft.error(place, "a potential must be for one node, as in (child | parents)")
    name, *parents = map(unquote, family[:1] + family[2:])
    shape = draft.shape(name, parents, place)
    if "data" not in attributes:
        raise draft.error(place, f"the potential of {name!r} has no data")
    data = attributes["data"]
    rows = draft.table(data[2].replace("(", " ").replace(")", " "), shape, name, data.start())
    # Old versions of aGrUM have the first parent fastest, as their comment on the second row shows.
    comments = re.findall(r"%([^\n]*+)", agrum_text[data.start() : data.end() + 1000])
    varying = [parent for parent in parents if len(draft.states[parent]) > 1]
    if len(varying) > 1 and len(comments) > 1:
        moved = f"{varying[0]}={draft.states[varying[0]][1]}"
        if moved in comments[1].split():
            rows = first_parent_fastest(rows, shape)
    draft.define(name, parents, rows, data.start())


def write(net: Network) -> str:
    """A precise network. A name that is no identifier goes in an attribute."""
    ids, blocks = identifiers([node.name for node in net]), ["net\n{\n  node_size = (110 40);\n}\n"]
    for node, (x, y) in zip(net, positions(net, 140, -90), strict=True):
        own = "" if ids[node.name] == node.name else f"  credal_name = {quote(node.name)};\n"
        blocks.append(
            f"node {ids[node.name]}\n{{\n  states = ({' '.join(map(quote, node.states))});\n"
            f"  label = {quote(node.name)};\n  position = ({x} {y});\n{own}}}\n"
        )
    for node in net:
        given = " |" * bool(node.parents) + "".join(f" {ids[parent]}" for parent in node.parents)
        blocks.append(f"potential ({ids[node.name]}{given})\n{{\n  data = {_nested(node)};\n}}\n")
    return "\n".join(blocks)


def _nested(node: Node) -> str:
    sizes, lines = [len(states) for states in node.parent_states], []
    spans = [math.prod(sizes[axis:]) for axis in range(len(sizes) + 1)]
    for number, row in enumerate(node.rows.lower):
        opened, closed = (sum(edge % span == 0 for span in spans) for edge in (number, number + 1))
        lines.append(f"{'(' * opened}{' '.join(words(row))}{')' * closed}")
    return "\n    ".join(lines)
