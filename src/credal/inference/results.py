"""What a query returns."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from credal.arrays import Floats, frozen
from credal.errors import UnknownName
from credal.inference.question import Question
from credal.model.node import States, state_index

PRINTED_ROWS = 60


def text_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Lines of aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    return [
        "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in (header, *rows)
    ]


class StateIntervals:
    """A lower and an upper probability for each state of a target.

    For a joint target, `states` holds each variable's states, the arrays have an axis for each
    variable, and a state is a tuple.
    """

    _columns: tuple[str, ...] = ("lower", "upper")

    def __init__(self, question: Question, lower: Floats, upper: Floats) -> None:
        nodes = [question.net.nodes[target] for target in question.targets]
        self._names = tuple(node.name for node in nodes)
        self._axes = tuple(node.states for node in nodes)
        self._joint = question.joint
        self._given = question.describe_evidence()
        self.lower = self._shaped(lower)
        self.upper = self._shaped(upper)

    @property
    def target(self) -> str | tuple[str, ...]:
        """The variable asked about, or those of a joint query."""
        return self._names if self._joint else self._names[0]

    @property
    def states(self) -> States | tuple[States, ...]:
        """The target's states, in the order of the arrays."""
        return self._axes if self._joint else self._axes[0]

    def __getitem__(self, state: object) -> tuple[float, float]:
        position = self._position(state)
        return float(self.lower.flat[position]), float(self.upper.flat[position])

    def __iter__(self) -> Iterator[Any]:
        return itertools.product(*self._axes) if self._joint else iter(self._axes[0])

    def __len__(self) -> int:
        return self.lower.size

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        arrays = {name: getattr(self, name) for name in self._columns}
        plain = {
            name: np.where(np.isnan(a), np.array(None), a).tolist() for name, a in arrays.items()
        }
        return {"target": self.target, "states": self.states, **plain}

    def __repr__(self) -> str:
        header, rows = self._cells()
        return "\n".join([self._title(), *text_table(header, rows), self._verdict()])

    def _shaped(self, values: Floats) -> Floats:
        return frozen(values.reshape([len(states) for states in self._axes]))

    def _position(self, state: object) -> int:
        parts = state if isinstance(state, tuple | list) else (state,)
        if len(parts) != len(self._axes):
            raise UnknownName(f"a state of {self.target!r} has {len(self._axes)} parts: {state!r}")
        position = 0
        for name, states, part in zip(self._names, self._axes, parts, strict=True):
            position = position * len(states) + state_index(name, states, part)
        return position

    def _title(self) -> str:
        return f"P({', '.join(self._names)}{' | ' if self._given else ''}{self._given})"

    def _shown(self) -> tuple[str, ...]:
        return self._columns

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        shown = self._shown()
        states = itertools.islice(itertools.product(*self._axes), PRINTED_ROWS)
        rows = [
            [", ".join(state), *(f"{getattr(self, name).flat[index]:.6g}" for name in shown)]
            for index, state in enumerate(states)
        ]
        if len(self) > len(rows):
            rows.append([f"({len(self) - len(rows)} more)", *[""] * len(shown)])
        return ["state", *shown], rows

    def _verdict(self) -> str:
        raise NotImplementedError


class Estimate(StateIntervals):
    """The answer of a method that guarantees nothing: the truth may lie on either side."""

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {**super().to_dict(), "guaranteed": False}

    def _verdict(self) -> str:
        return "An estimate, with no guarantee."
