"""Boolean formulas as gates."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from credal.io.networks.openpsa.source import RULE_NOTE, STATES, Entry, Names, Source, note
from credal.model.gates import Gate

Input = tuple[str, str]  # an event, and the state in which it counts
Rule = str | int

_REFERENCES = frozenset({"gate", "basic-event", "house-event", "event"})
_CONNECTIVES = frozenset(
    {"and", "or", "not", "xor", "nand", "nor", "iff", "imply", "atleast", "cardinality"}
)
_ARGUMENTS = {"not": 1, "imply": 2}
_OTHER = {"true": "false", "false": "true"}


def _negated(inputs: list[Input]) -> list[Input]:
    return [(name, _OTHER[state]) for name, state in inputs]


def constant(is_true: bool) -> Rule:
    """The rule that has this value with no inputs."""
    return "and" if is_true else "or"


class Formulas:
    """Makes a gate of each definition, and one more of each formula nested in it."""

    def __init__(self, source: Source, events: Names) -> None:
        self._source, self._events = source, events
        self._taken = {entry.name for entry in events.entries.values()}
        self._extra: list[Gate] = []
        # With no private names, a reference means the same everywhere.
        self._public: dict[tuple[str, str | None], str] = {
            (entry.kind, name): entry.name
            for name, entry in events.entries.items()
            if not events.has_private
        }

    def unused(self, name: str) -> str:
        """Claim a name for a node that the file does not define, with primes if it must."""
        while name in self._taken:
            name += "'"
        self._taken.add(name)
        return name

    def gates(self, entry: Entry) -> list[Gate]:
        """The gate that an entry defines, and then its extra gates."""
        if gate := self._plain_gate(entry):
            return [gate]
        self._extra = []
        rule, inputs = self._formula(self._source.body(entry.element, "formula"), entry, 0)
        if wanted := note(entry.element, RULE_NOTE):
            rule, inputs = _respelled(rule, inputs, wanted)
        return [self._gate(entry.name, rule, inputs, entry), *self._extra]

    def _plain_gate(self, entry: Entry) -> Gate | None:
        """The short way for most of a file: a bare "and" or "or" of distinct events."""
        if len(entry.element) != 1 or (formula := entry.element[0]).tag not in ("and", "or"):
            return None
        try:
            names = [self._public[own.tag, own.get("name")] for own in formula if not len(own)]
        except KeyError:
            return None
        is_plain = 0 < len(formula) == len(set(names))
        return Gate(entry.name, formula.tag, names, STATES) if is_plain else None

    def _formula(self, element: Element, entry: Entry, depth: int) -> tuple[Rule, list[Input]]:
        source, tag = self._source, element.tag
        if tag not in _CONNECTIVES:
            if tag in _REFERENCES:
                return "or", [self._input(element, entry, depth)]
            if tag == "constant":
                return constant(source.truth(element)), []
            raise source.unsupported(element, "in a formula")
        source.check_depth(element, depth)
        parts = self._xor_parts(element, depth) if tag == "xor" else element
        inputs = [self._input(part, entry, depth + 1) for part in parts]
        if not inputs or len(inputs) != _ARGUMENTS.get(tag, len(inputs)):
            cause = f"<{tag}> needs {_ARGUMENTS.get(tag, 'more')} arguments, but has {len(inputs)}"
            raise source.fault(element, cause)
        if tag in ("and", "or", "not", "xor"):
            return tag, inputs
        if tag in ("nand", "nor"):
            return "or" if tag == "nand" else "and", _negated(inputs)
        if tag in ("imply", "iff"):
            # Each step of a chain of "iff" is a negated "xor", and two negations cancel.
            flips = 1 - len(inputs) % 2
            return "or" if tag == "imply" else "xor", _negated(inputs[:flips]) + inputs[flips:]
        return self._counting(element, inputs, entry)

    def _xor_parts(self, element: Element, depth: int) -> Iterator[Element]:
        """An "xor" within an "xor" needs no gate. That is how a wide one is written."""
        self._source.check_depth(element, depth)
        for part in element:
            if part.tag == "xor" and len(part):
                yield from self._xor_parts(part, depth + 1)
            else:
                yield part

    def _counting(
        self, element: Element, inputs: list[Input], entry: Entry
    ) -> tuple[Rule, list[Input]]:
        count, least = len(inputs), self._source.count(element, "min")
        most = self._source.count(element, "max") if element.tag == "cardinality" else count
        if least > min(most, count):
            cause = f"<{element.tag}> asks for at least {least} of at most {min(most, count)}"
            raise self._source.fault(element, cause)
        sides = [
            side for side in ((least, inputs), (count - most, _negated(inputs))) if side[0] > 0
        ]
        if len(sides) == 1:
            return sides[0]
        return "and", [self._nested("atleast", *side, entry) for side in sides]

    def _input(self, element: Element, entry: Entry, depth: int) -> Input:
        tag = element.tag
        if tag not in _REFERENCES:
            rule, inputs = self._formula(element, entry, depth)
            return _negated(inputs)[0] if tag == "not" else self._nested(tag, rule, inputs, entry)
        found = self._events.find(element, entry.scope)
        if found.kind != tag or len(element):
            self._source.check_empty(element)
            wanted = element.get("type", found.kind).strip() if tag == "event" else tag
            if wanted != found.kind:
                raise self._source.fault(
                    element, f"{found.name!r} is a {found.kind}, not a {wanted}"
                )
        return found.name, "true"

    def _nested(self, tag: str, rule: Rule, inputs: list[Input], entry: Entry) -> Input:
        name = self.unused(f"{entry.name}/{tag}{len(self._extra) + 1}")
        self._extra.append(self._gate(name, rule, inputs, entry))
        return name, "true"

    def _gate(self, name: str, rule: Rule, inputs: list[Input], entry: Entry) -> Gate:
        counted = dict(inputs)
        if len(counted) < len(inputs):
            # A node is a parent only once, so a repeat that matters goes through a copy.
            counted = {}
            for own in dict.fromkeys(inputs) if rule in ("and", "or") else inputs:
                parent, state = (
                    self._nested("copy", "or", [own], entry) if own[0] in counted else own
                )
                counted[parent] = state
        return Gate(name, rule, counted if "false" in counted.values() else list(counted), STATES)


def _respelled(rule: Rule, inputs: list[Input], wanted: str) -> tuple[Rule, list[Input]]:
    """The rule that credal saved, unless the formula has since been given another meaning."""
    if rule == "not":
        rule, inputs = "or", _negated(inputs)
    spellings: list[Rule] = [rule]
    if len(inputs) == 1:
        spellings += ["and", "or", "xor", 1]
    elif rule == "or":
        spellings.append(1 if inputs else "xor")
    elif rule == "and" and inputs:
        spellings.append(len(inputs))
    return next((own for own in spellings if str(own) == wanted), rule), inputs
