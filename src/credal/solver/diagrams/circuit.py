"""Boolean circuits over independent events, in which every gate is "at least k".

A *literal* is twice a node's number, plus one if it is negated. Inputs come before their gates.
"""

from collections.abc import Iterable, Sequence

FALSE, TRUE = 0, 1


class Circuit:
    """Node 0 is the constant false. It and the events have no inputs, and a threshold of zero.

    An "and" is the negation of an "or", so that like gates merge whatever their signs.
    """

    def __init__(self) -> None:
        self.thresholds = [0]
        self.inputs: list[Sequence[int]] = [()]
        self.events: list[int] = []  # their nodes
        self._known: dict[tuple[int, ...], int] = {}

    def event(self) -> int:
        """The literal of a new event."""
        self.events.append(len(self.inputs))
        self.thresholds.append(0)
        self.inputs.append(())
        return 2 * self.events[-1]

    def any_of(self, literals: Iterable[int]) -> int:
        """The literal of their disjunction."""
        distinct = dict.fromkeys(literals)
        if TRUE in distinct:
            return TRUE
        distinct.pop(FALSE, None)
        if len(distinct) < 2:
            return next(iter(distinct), FALSE)
        return self._gate(1, list(distinct))

    def all_of(self, literals: Iterable[int]) -> int:
        """The literal of their conjunction."""
        return self.any_of([literal ^ 1 for literal in literals]) ^ 1

    def at_least(self, count: int, literals: Sequence[int]) -> int:
        """The literal that holds when so many of them do."""
        if count == 1:
            return self.any_of(literals)
        count -= literals.count(TRUE)
        literals = [literal for literal in literals if literal > TRUE]
        if not 0 < count <= len(literals):
            return TRUE if count <= 0 else FALSE
        if count == 1:
            return self.any_of(literals)
        return self.all_of(literals) if count == len(literals) else self._gate(count, literals)

    def parity(self, literals: Sequence[int]) -> int:
        """The literal that holds when an odd number do. Pairs are taken first, to be modules."""
        while len(literals) > 1:
            pairs = zip(literals[::2], [*literals[1::2], FALSE], strict=False)
            literals = [self.choice(one, other ^ 1, other) for one, other in pairs]
        return literals[0] if literals else FALSE

    def choice(self, condition: int, then: int, otherwise: int) -> int:
        """The literal of one of two, by a condition."""
        cases = self.all_of([condition, then]), self.all_of([condition ^ 1, otherwise])
        return self.any_of(cases)

    def _gate(self, threshold: int, literals: list[int]) -> int:
        literal = self._known.setdefault((threshold, *sorted(literals)), 2 * len(self.inputs))
        if literal == 2 * len(self.inputs):
            self.thresholds.append(threshold)
            self.inputs.append(literals)
        return literal
