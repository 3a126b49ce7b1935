"""From the containers of a file to its nodes."""

import contextlib
from collections.abc import Iterator
from xml.etree.ElementTree import Element

import numpy as np

from credal.io.networks.draft import Draft
from credal.io.networks.openpsa import common_causes
from credal.io.networks.openpsa.expressions import Expressions
from credal.io.networks.openpsa.formulas import Formulas, constant
from credal.io.networks.openpsa.laws import Chances
from credal.io.networks.openpsa.source import (
    FALSE_NOTE,
    MAX_NAME,
    NOTES,
    STATES,
    Entry,
    Names,
    Source,
    note,
)
from credal.model.gates import Gate
from credal.model.node import Node
from credal.model.rows import Rows
from credal.tolerances import KEPT_SUM_ERROR

_EVENTS = {f"define-{kind}": kind for kind in ("gate", "basic-event", "house-event")}
_CONTAINERS = ("define-fault-tree", "define-component")


def read(file: str, text: str, mission_time: float) -> Draft:
    """The events and gates of a file, in the order of their definitions."""
    source = Source(file, text)
    contents = _Contents(source)
    expressions = Expressions(source, contents.parameters, mission_time)
    formulas = Formulas(source, contents.events)
    basic = [entry for entry in contents.order if entry.element.tag == "define-basic-event"]
    chances = [_chances(expressions, entry) for entry in basic]
    events = _events([entry.name for entry in basic], chances)
    for entry in contents.order:
        place = source.place(entry.element)
        if entry.kind == "gate":
            for gate in formulas.gates(entry):
                source.add(gate, place)
        elif entry.kind == "basic-event":
            source.add(next(events), place)
        elif entry.kind == "house-event":
            source.add(_house_event(source, entry), place)
        else:
            for node in _group(source, expressions, formulas, entry, contents.members[entry]):
                source.add(node, place)
    return source


class _Contents:
    """Every definition, whatever container it is in."""

    def __init__(self, source: Source) -> None:
        self._source, self._groups = source, Names(source, "group")
        self.events, self.parameters = Names(source, "event"), Names(source, "parameter")
        self.order: list[Entry] = []
        self.members: dict[Entry, list[str]] = {}
        self._collect(source.root, "", False, 0)

    def _collect(self, container: Element, scope: str, is_hidden: bool, depth: int) -> None:
        source = self._source
        source.check_depth(container, depth)
        if len(scope) > MAX_NAME:
            raise source.fault(container, f"a path has over {MAX_NAME:,} characters, the limit")
        for element in container:
            tag, role = element.tag, element.get("role")
            if role not in (None, "public", "private"):
                raise source.fault(element, f"the role must be public or private, not {role!r}")
            is_private = role == "private" if role else is_hidden
            if tag in _EVENTS:
                self.order.append(self.events.define(element, _EVENTS[tag], scope, is_private))
            elif tag == "define-parameter":
                self.parameters.define(element, "parameter", scope, is_private)
            elif tag == "define-CCF-group":
                self.order.append(group := self._groups.define(element, "group", scope, is_private))
                self.members[group] = [
                    self.events.define(member, "basic-event", scope, is_private).name
                    for member in common_causes.members(source, element)
                ]
            elif tag in _CONTAINERS:
                path = f"{scope}{source.word(element, 'name')}."
                self._collect(element, path, is_private, depth + 1)
            elif tag == "model-data":
                self._collect(element, scope, is_private, depth + 1)
            elif tag not in NOTES:
                raise source.unsupported(element, f"in <{container.tag}>")


def _chances(expressions: Expressions, entry: Entry) -> Chances:
    p, q = expressions.probability(entry.element, entry.scope, "the probability")
    if saved := note(entry.element, FALSE_NOTE):
        with contextlib.suppress(ValueError):
            # The note holds only the last digits, so it is void once the probability is edited.
            if float(saved) >= 0 and abs(p + float(saved) - 1) <= KEPT_SUM_ERROR:
                return p, float(saved)
    return p, q


def _events(names: list[str], chances: list[Chances]) -> Iterator[Node]:
    """Roots whose rows, which are checked already, are views of one array."""
    for name, row in zip(names, np.array(chances).reshape(-1, 1, 2), strict=True):
        yield Node(name, STATES, Rows(row, row))


def _house_event(source: Source, entry: Entry) -> Gate:
    is_true = False
    if any(child.tag not in NOTES for child in entry.element):
        if (value := source.body(entry.element, "constant")).tag != "constant":
            raise source.unsupported(value, "in a house event")
        is_true = source.truth(value)
    return Gate(entry.name, constant(is_true), [], STATES)


def _group(
    source: Source, expressions: Expressions, formulas: Formulas, group: Entry, members: list[str]
) -> list[Node]:
    """Each member as the "or" of the failures that take it in, and then those failures."""
    failures = list(common_causes.failures(source, expressions, group, members))
    names = [formulas.unused(failure.name) for failure in failures]
    inputs: dict[str, list[str]] = {member: [] for member in members}
    for name, failure in zip(names, failures, strict=True):
        for member in failure.members:
            inputs[member].append(name)
    gates = [Gate(member, "or", inputs[member], STATES) for member in members]
    return [*gates, *_events(names, [failure.chances for failure in failures])]
