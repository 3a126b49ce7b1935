"""What a query returns."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from credal.arrays import Floats, frozen
from credal.display import as_html, printable, text_table
from credal.inference.question import Question
from credal.inference.tables import Cells, Table
from credal.model.node import States

if TYPE_CHECKING:
    from pandas import DataFrame


class Tabular(ABC):
    """A result that prints as a title, a small table and a verdict."""

    @abstractmethod
    def _title(self) -> str: ...

    @abstractmethod
    def _table(self) -> Table:
        """All its rows and columns."""

    def _cells(self) -> Cells:
        """What is printed of them."""
        return self._table().cells()

    @abstractmethod
    def _verdict(self) -> str: ...

    def to_frame(self) -> "DataFrame":
        """Its table as a pandas frame: all the rows, with numbers in full.

        It has every column, also those that are not printed for an exact answer.

        Returns
        -------
        pandas.DataFrame
            A new frame.

        Raises
        ------
        MissingExtra
            If pandas is not installed.

        Examples
        --------
        >>> import credal
        >>> frame = credal.query(credal.example("asia"), "smoke").to_frame()
        >>> frame["state"].tolist(), frame["lower"].tolist()
        (['yes', 'no'], [0.5, 0.5])
        """
        return self._table().to_frame()

    @property
    def note(self) -> str:
        """Empty, unless the answer says little and rests on rows that missing cells widened."""
        return ""

    def _noted(self) -> dict[str, str]:
        return {"note": note} if (note := self.note) else {}

    def __repr__(self) -> str:
        title, verdict = printable(self._title()), printable(self._verdict())
        notes = map(printable, self._noted().values())
        return "\n".join([title, *text_table(*self._cells()), verdict, *notes])

    def _repr_html_(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{as_html(cell)}</{tag}>' for cell in cells)}</tr>"

        header, rows = self._cells()
        notes = "".join(f"<p>{as_html(note)}</p>" for note in self._noted().values())
        # The classes keep a notebook from reading a name with dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><b>{as_html(self._title())}</b>'
            f"<table><thead>{line('th', header)}</thead>"
            f"<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"
            f"<p>{as_html(self._verdict())}</p>{notes}</div>"
        )


class StateIntervals(Tabular):
    """A lower and an upper probability for each state of a target.

    For a joint target, `states` holds each variable's states, the arrays have an axis for each
    variable, and a state is a tuple.
    """

    _columns: tuple[str, ...] = ("lower", "upper")

    def __init__(self, question: Question, lower: Floats, upper: Floats) -> None:
        self._question = question
        self.lower = self._shaped(lower)
        self.upper = self._shaped(upper)

    @property
    def target(self) -> str | tuple[str, ...]:
        """The variable asked about, or those of a joint query."""
        names = tuple(self._question.net.nodes[target].name for target in self._question.targets)
        return names if self._question.joint else names[0]

    @property
    def states(self) -> States | tuple[States, ...]:
        """The target's states, in the order of the arrays."""
        axes = tuple(self._question.net.nodes[target].states for target in self._question.targets)
        return axes if self._question.joint else axes[0]

    def __getitem__(self, state: object) -> tuple[float, float]:
        position = self._question.position(state)
        return float(self.lower.flat[position]), float(self.upper.flat[position])

    def __iter__(self) -> Iterator[Any]:
        return self._question.states() if self._question.joint else iter(self.states)

    def __len__(self) -> int:
        return self.lower.size

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        arrays = {name: getattr(self, name) for name in self._columns}
        plain = {
            name: np.where(np.isnan(a), np.array(None), a).tolist() for name, a in arrays.items()
        }
        return {"target": self.target, "states": self.states, **plain}

    def _shaped(self, values: Floats) -> Floats:
        return frozen(values.reshape(self._question.shape) if self._question.joint else values)

    def _title(self) -> str:
        return f"P({self._question.describe()})"

    def _shown(self) -> tuple[str, ...]:
        return self._columns

    def _table(self) -> Table:
        arrays = [getattr(self, name).flat for name in self._columns]
        states = map(", ".join, self._question.states())
        return Table(("state", *self._columns), zip(states, *arrays, strict=True))

    def _cells(self) -> Cells:
        return self._table().cells(("state", *self._shown()), len(self))


class Estimate(StateIntervals):
    """The answer of a method that guarantees nothing: the truth may lie on either side.

    `estimate[state]` is a state's (lower, upper) pair.

    Attributes
    ----------
    target : str or tuple of str
        The variable asked about, or those of a joint query.
    states : tuple
        Its states, in the order of the arrays. For a joint target it holds each variable's
        states, and the arrays have an axis for each.
    lower, upper : ndarray
        The estimated ends. The methods for precise networks make them equal.
    peak_nodes : int
        From `TreeElimination` only: the size of the largest tree.
    standard_error : ndarray
        From sampling only: that of each state.
    effective_samples : float
        From sampling only: the number of unweighted samples that would be as good.
    converged : bool
        From `BeliefPropagation` and `MeanField` only: whether the beliefs stopped changing.
    iterations : int
        From those two only: how many were made.
    log_evidence_bound : float
        From `MeanField` only: a lower bound on the natural logarithm of P(evidence).

    Examples
    --------
    >>> import credal
    >>> net = credal.contaminate(credal.example("asia"), 0.05)
    >>> credal.query(net, "lung", {"xray": "yes"}, method=credal.TreeElimination())
    P(lung | xray=yes)
    state  lower     upper
    yes    0.247943  0.668478
    no     0.331522  0.752057
    An estimate, with no guarantee.
    """

    def to_dict(self) -> dict[str, Any]:
        """The fields, as plain values that JSON can hold."""
        return {**super().to_dict(), "guaranteed": False}

    def _verdict(self) -> str:
        return "An estimate, with no guarantee."
