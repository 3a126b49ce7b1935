"""The missing cells that gates settle."""

from typing import NamedTuple

import numpy as np

from credal.arrays import Flags, Ints
from credal.io.datasets.cases import MISSING
from credal.io.datasets.columns import Columns
from credal.model.gates import Gate
from credal.model.network import Network


class Tally(NamedTuple):
    """For each case, how many of a gate's inputs count, and how many more might."""

    counting: Ints
    open: Ints

    def states(self, gate: Gate) -> Ints:
        """The state that they force on the gate, or `MISSING`."""
        if gate.rule == "xor":
            holds, is_forced = self.counting % 2 == 1, self.open == 0
        else:
            holds = self.counting >= gate.threshold
            is_forced = holds | (self.counting + self.open < gate.threshold)
        return np.where(is_forced, holds == (gate.rule == "not"), MISSING)

    def demands(self, gate: Gate, states: Ints) -> tuple[Flags, Flags]:
        """The cases in which the gate's state needs each open input to count, and none to."""
        holds, fails = (
            (states == 1, states == 0) if gate.rule == "not" else (states == 0, states == 1)
        )
        if gate.rule == "xor":
            is_last, is_short = (
                (holds | fails) & (self.open == 1),
                holds == (self.counting % 2 == 0),
            )
            return is_last & is_short, is_last & ~is_short
        return (
            holds & (self.counting + self.open == gate.threshold),
            fails & (self.counting == gate.threshold - 1),
        )


def tally(gate: Gate, inputs: list[Ints], cases: int) -> Tally:
    """Count over the columns of a gate's inputs."""
    counting, unknown = np.zeros((2, cases), np.int32)
    for codes, states, counted in zip(inputs, gate.parent_states, gate.counted, strict=True):
        if len(counted) == len(states):
            counting += 1
            continue
        unknown += codes == MISSING
        for state in counted:
            counting += codes == state
    return Tally(counting, unknown)


def deduce(net: Network, codes: list[Ints], columns: Columns) -> None:
    """Fill in each cell that some gate leaves one state. Raises if a case contradicts a gate."""
    gates = [(v, node) for v in net.topological_order if isinstance(node := net.nodes[v], Gate)]
    gates_of: list[list[int]] = [[] for _ in net]
    for variable, _ in gates:
        for member in (variable, *net.parent_positions[variable]):
            gates_of[member].append(variable)
    stale = {variable for variable, _ in gates}
    while stale:
        for variable, gate in gates:
            if variable in stale:
                family = (*net.parent_positions[variable], variable)
                for place in _settle(gate, [codes[member] for member in family], columns):
                    stale.update(gates_of[family[place]])
                stale.remove(variable)
        gates.reverse()  # one sweep carries news from the inputs, and the next carries it back


def _settle(gate: Gate, family: list[Ints], columns: Columns) -> list[int]:
    """Fill in the columns of a gate's inputs and its own, and list those that changed."""
    *inputs, own = family
    found, changed = tally(gate, inputs, len(own)), []
    forced = found.states(gate)
    if (is_wrong := (forced != MISSING) & (own != MISSING) & (own != forced)).any():
        row = int(is_wrong.argmax())
        cause = f"its inputs make it {gate.states[forced[row]]!r}, not {gate.states[own[row]]!r}"
        raise columns.error(row, f"this case contradicts the gate {gate.name!r}: {cause}")
    if _fill(own, forced != MISSING, forced):
        changed.append(len(inputs))
    if found.open.any():
        demands = found.demands(gate, own)
        for place, (states, counted) in enumerate(
            zip(gate.parent_states, gate.counted, strict=True)
        ):
            others = [state for state in range(len(states)) if state not in counted]
            for cases, left in zip(demands, (counted, others), strict=True):
                if others and len(left) == 1 and _fill(inputs[place], cases, left[0]):
                    changed.append(place)
    return changed


def _fill(codes: Ints, cases: Flags, states: Ints | int) -> bool:
    is_new = cases & (codes == MISSING)
    np.copyto(codes, states, where=is_new)
    return bool(is_new.any())
