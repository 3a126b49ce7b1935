"""The project's own JSON format, which holds any network without loss."""

import json
import math
from typing import Any

from credal.io.draft import Draft
from credal.model.constraints import Constraints
from credal.model.network import Network
from credal.model.node import Node
from credal.model.sets import Intervals, Vertices

FORMAT = "credal-network"
VERSION = 1
_SETS = {("vertices",): Vertices, ("lower", "upper"): Intervals, ("a", "b"): Constraints}


def write(net: Network) -> str:
    """The text of a network, a row to a line."""
    head = {"format": FORMAT, "version": VERSION, "description": net.description}
    fields = "".join(f"  {_dump(key)}: {_dump(value)},\n" for key, value in head.items())
    nodes = ",\n".join(map(_node_text, net))
    return f'{{\n{fields}  "nodes": [\n{nodes}\n  ]\n}}\n'


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _node_text(node: Node) -> str:
    head = _dump({"name": node.name, "states": node.states, "parents": node.parents})
    lines = []
    for row, ends in enumerate(
        zip(node.rows.lower.tolist(), node.rows.upper.tolist(), strict=True)
    ):
        if isinstance(shaped := node.rows.shaped.get(row), Constraints):
            lines.append(_dump({"a": shaped.a.tolist(), "b": shaped.b.tolist()}))
        elif shaped:
            lines.append(_dump({"vertices": shaped.vertices.tolist()}))
        else:
            lines.append(
                _dump(ends[0] if ends[0] == ends[1] else {"lower": ends[0], "upper": ends[1]})
            )
    rows = ",\n      ".join(lines)
    return f'    {head[:-1]}, "rows": [\n      {rows}\n    ]}}'


def read(file: str, text: str) -> Draft:
    """The variables and tables of a JSON file."""
    draft = Draft(file)

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        fields = {}
        for key, value in pairs:
            if key in fields:
                raise draft.error(None, f"the field {key!r} is given twice")
            fields[key] = value
        return fields

    try:
        document = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise draft.error(error.lineno, error.msg) from None
    except (RecursionError, ValueError):
        raise draft.error(None, "it nests too deeply, or has too long a number") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise draft.error(None, f'it lacks "format": "{FORMAT}"')
    if document.get("version") != VERSION:
        cause = f"its format version is {document.get('version')!r}; this release reads {VERSION}"
        raise draft.error(None, cause)
    top: dict[str, type] = {"format": str, "version": int, "description": str, "nodes": list}
    _, _, draft.description, nodes = _fields(
        draft, {"description": "", **document}, top, "the file"
    )
    tables = []
    for number, node in enumerate(nodes, 1):
        kinds: dict[str, type] = {"name": str, "states": list, "parents": list, "rows": list}
        given = {"parents": [], **node} if isinstance(node, dict) else {}
        name, states, parents, rows = _fields(draft, given, kinds, f"node number {number}")
        if not all(isinstance(word, str) for word in (*states, *parents)):
            raise draft.error(None, f"the states and parents of {name!r} must be strings")
        draft.declare(name, states, None)
        tables.append((name, parents, rows))
    for name, parents, rows in tables:
        _define(draft, name, parents, rows)
    return draft


def _fields(draft: Draft, given: dict[str, Any], kinds: dict[str, type], what: str) -> list[Any]:
    for key, kind in kinds.items():
        if not isinstance(given.get(key), kind):
            raise draft.error(None, f"{what} needs the field {key!r}, of type {kind.__name__}")
    if unknown := given.keys() - kinds.keys():
        raise draft.error(None, f"{what} has the unknown field {min(unknown)!r}")
    return [given[key] for key in kinds]


def _define(draft: Draft, name: str, parents: list[str], rows: list[Any]) -> None:
    needed = math.prod(draft.shape(name, parents, None)[:-1])
    if len(rows) != needed:
        raise draft.error(None, f"node {name!r} needs {needed} rows, but has {len(rows)}")
    sets = []
    for index, row in enumerate(rows):
        if isinstance(row, dict):
            keys = tuple(sorted(row))
            if keys not in _SETS:
                cause = f"no kind of credal set has the fields {list(keys)}"
                raise draft.error(None, f"{draft.row_name(name, parents, index)}: {cause}")
            row = _SETS[keys](*(row[key] for key in keys))
        sets.append(row)
    draft.define(name, parents, sets, None)
