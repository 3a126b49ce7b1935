"""Which events have one probability: by a parameter, and not by numbers that happen to be equal."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from credal.io.networks.openpsa.laws import Chances
from credal.io.networks.openpsa.source import SHARED_NOTE, Entry, Names, Source, note
from credal.model.dynamic import unused_name

LONGEST_TEXT = 80  # of an expression, as a shared row's name
_LAWS = ("exponential", "GLM", "Weibull", "periodic-test")


class Term(NamedTuple):
    """What an expression stands for. Those that are the same have one `number`."""

    number: int
    text: str
    ties: bool  # whether the events that have it have one probability
    is_saved: bool = False  # credal wrote it for a shared row, which may have only one event


class Terms:
    """Compares expressions that have been evaluated, and so are well formed."""

    def __init__(self, source: Source, parameters: Names, order: Iterable[Entry]) -> None:
        self._source, self._parameters = source, parameters
        self._numbers: dict[Hashable, int] = {}
        self._terms: dict[Entry, Term] = {}
        for entry in order:
            body = source.body(entry.element, "expression")
            term = self._term(body, entry.scope)
            if saved := note(entry.element, SHARED_NOTE):
                term = Term(self.number(entry), saved, True, True)
            elif not (term.ties or term.number == self.number("system-mission-time")):
                term = Term(self.number(entry), entry.name, True)
            elif body.tag != "parameter":
                term = term._replace(text=entry.name)
            self._terms[entry] = term

    def number(self, key: Hashable) -> int:
        """A number for a key, so that keys stay flat however long a chain of parameters is."""
        return self._numbers.setdefault(key, len(self._numbers))

    def of(self, holder: Element, scope: str) -> Term:
        """That of the expression in an element."""
        return self._term(self._source.body(holder, "expression"), scope)

    def _term(self, element: Element, scope: str) -> Term:
        tag = element.tag
        if tag == "parameter":
            return self._terms[self._parameters.find(element, scope)]
        if tag in ("float", "int", "bool"):
            text = self._source.word(element, "value")
            return Term(self.number((text if tag == "bool" else float(text),)), text, False)
        if tag == "system-mission-time":
            return Term(self.number(tag), "mission time", False)
        if tag.endswith("-deviate") or tag == "histogram":  # each is a draw of its own
            return Term(self.number(element), tag, False)
        parts = [self._term(own, scope) for own in element]
        text = f"{tag}({', '.join(part.text for part in parts)})"
        text = text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}..."
        times = _times(tag, len(parts))
        ties = any(part.ties for at, part in enumerate(parts) if at not in times)
        return Term(self.number((tag, *(part.number for part in parts))), text, ties)


def _times(tag: str, count: int) -> tuple[int, ...]:
    """The arguments that are a mission time or a schedule, which unlike components share too."""
    if tag == "periodic-test":
        return (3, 4, 10) if count == 11 else (count - 3, count - 2, count - 1)
    return (count - 1,) if tag in _LAWS else ()


def shared_names(events: list[tuple[Term, Chances]]) -> list[str | None]:
    """For each event, the name of its shared row if it has one."""
    keys = [(term.number, chances) for term, chances in events]
    uses, taken = Counter(keys), set[str]()
    names: dict[Hashable, str] = {}
    for key, (term, _) in zip(keys, events, strict=True):
        if term.ties and (uses[key] > 1 or term.is_saved) and key not in names:
            names[key] = unused_name(term.text, taken)
    return [names.get(key) for key in keys]
