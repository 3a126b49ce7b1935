"""Drawings of networks and of probability trees. One unit of their axes is one inch."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from credal.errors import QueryError
from credal.extras import require
from credal.inference.marginals import Marginals
from credal.inference.results import StateIntervals
from credal.inference.variational import Estimates
from credal.io.networks.layout import layers
from credal.model.network import Network
from credal.model.node import Node
from credal.plot.rules import Mark, input_marks, is_fault_tree, rule_name
from credal.plot.style import DARK, GREY, LIGHT, WARM, new_axes, picture, shortened
from credal.plot.symbols import DEPTH, draw_bubble, draw_symbol, inlet
from credal.trees import ProbabilityTree

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_NODES = 300  # past it, a picture cannot be read; DOT has no limit
MOST_STATES = 8  # in one box
BOX, LINE, SPACE = 1.6, 0.16, 0.35
LARGEST = 150

Point = tuple[float, float]


def _canvas(width: float, height: float, title: str) -> "Axes":
    shrink = min(1, LARGEST / max(width, height))
    axes = new_axes(max(width * shrink, 4), height * shrink + 0.45 * bool(title), title)
    margin = max(0, 4 - width) / 2
    axes.set(xlim=(-margin, width + margin), ylim=(height, 0))
    axes.axis("off")
    return axes


def _check_size(count: int) -> None:
    if count > MOST_NODES:
        raise QueryError(f"a picture can show {MOST_NODES} nodes, not {count:,}; write DOT instead")


def _box(axes: "Axes", x: float, y: float, width: float, height: float, **style: Any) -> Any:
    patches = require("matplotlib.patches", "plot")
    return axes.add_patch(patches.Rectangle((x, y), width, height, **{"zorder": 2, **style}))


@picture
def network(net: Network, bounds: Mapping[str, StateIntervals] | None = None) -> "Axes":
    """The graph, with bars for the nodes that have bounds.

    Gates and noisy nodes have their fault-tree symbols, and a negated input has a small circle.
    Arcs run down, except in a fault tree, whose top event is on top.

    Parameters
    ----------
    net : Network
        The network.
    bounds : mapping of str to Bounds or Estimate, optional
        Bounds by variable, such as those of `marginals`.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If there are over 300 nodes. `to_dot` has no limit.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> net = credal.example("asia")
    >>> credal.plot.network(net, credal.marginals(net)).savefig("network.png")
    """
    _check_size(len(net))
    flow, known = -1 if is_fault_tree(net) else 1, bounds or {}
    lines = [min(len(node.states), MOST_STATES + 1) * (node.name in known) for node in net]
    heights = [LINE * (count + 1.6) for count in lines]
    rows, pitch = layers(net)[::flow], BOX + SPACE / 2
    widest, top = max(map(len, rows), default=1), 0.1
    corners, levels = dict[int, Point](), dict[int, int]()
    for level, row in enumerate(rows):
        symbols = DEPTH * any(rule_name(net.nodes[number]) for number in row)
        for place, number in enumerate(row):
            x = (place + (widest - len(row)) / 2) * pitch + SPACE / 4
            corners[number], levels[number] = (x, top + symbols * (flow > 0)), level
        top += max(heights[number] for number in row) + symbols + 1.3 * SPACE
    title = "Dark bars end at the lower bound, light ones at the upper." if known else ""
    if isinstance(bounds, Marginals):
        title = f"{bounds._title()}. {title}"
    elif isinstance(bounds, Estimates):
        title = f"Estimates, with no guarantee. {bounds._title()}."
    axes = _canvas(widest * pitch, top, title)

    def side(number: int, direction: int) -> Point:
        """The middle of a box's lower side, or with -1 of its upper one."""
        return corners[number][0] + BOX / 2, corners[number][1] + heights[number] * (direction > 0)

    for child, node in enumerate(net):
        _node(axes, node, known.get(node.name), *corners[child], heights[child])
        x, y = side(child, -flow)
        if rule_name(node):
            draw_symbol(axes, node, x, y, flow)
        inputs = zip(net.parent_positions[child], input_marks(node), strict=True)
        for place, (parent, mark) in enumerate(sorted(inputs, key=lambda own: corners[own[0]])):
            start_x, start_y = side(parent, flow)
            lean = max(-0.5, min(0.12 * (x - start_x), 0.5))
            share = (place + 0.5) / len(node.parents)
            across, down = inlet(node, share, flow) if rule_name(node) else (-lean, 0.0)
            # An arc that passes a layer is bent, so that it does not seem to leave a box there.
            bend = 0.12 * (abs(levels[child] - levels[parent]) > 1)
            ends = (start_x + lean, start_y), (x + across, y + down)
            _arc(axes, *ends, bend, "-" if rule_name(node) else "-|>", mark)
    return axes


def _arc(axes: "Axes", start: Point, end: Point, bend: float, head: str, mark: Mark) -> None:
    arrow = {"arrowstyle": head, "color": GREY, "connectionstyle": f"arc3,rad={bend}", "lw": 0.8}
    axes.annotate("", end, start, arrowprops={**arrow, "shrinkB": 2 * (head != "-")}, zorder=1)
    (start_x, start_y), (x, y) = start, end
    if mark.is_negated:
        draw_bubble(axes, x, y + math.copysign(0.035, start_y - y))
    if mark.states:
        middle = (start_x + x + bend * (start_y - y)) / 2, (start_y + y + bend * (x - start_x)) / 2
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        axes.text(*middle, shortened(mark.states, 18), ha="center", va="center", size=6, bbox=paper)


def _node(
    axes: "Axes", node: Node, bounds: StateIntervals | None, x: float, y: float, height: float
) -> None:
    is_observed = bounds is not None and bounds._question.targets[0] in bounds._question.allowed
    colour = WARM if is_observed else DARK
    _box(axes, x, y, BOX, height, facecolor=(1, 1, 1, 0.75), edgecolor=colour)
    axes.text(
        x + BOX / 2, y + 0.8 * LINE, shortened(node.name, 22), ha="center", va="center", size=8
    )
    if bounds is None:
        return
    left, span = x + 0.48 * BOX, 0.48 * BOX
    for line, state in enumerate(node.states[: MOST_STATES + 1]):
        top, is_cut = y + LINE * (line + 1.45), line == MOST_STATES < len(node.states) - 1
        label = f"{len(node.states) - line} more" if is_cut else shortened(state, 12)
        axes.text(left - 0.04, top + 0.4 * LINE, label, ha="right", va="center", size=6.5)
        if not is_cut:
            lower, upper = bounds[state]
            _box(axes, left, top, span, 0.75 * LINE, color="#eeeeee", lw=0)
            _box(axes, left, top, span * upper, 0.75 * LINE, color=LIGHT, lw=0)
            _box(axes, left, top, span * lower, 0.75 * LINE, color=colour, lw=0)


@picture
def tree(shown: ProbabilityTree) -> "Axes":
    """A tree from left to right, with its variables in boxes and its states on the branches.

    Parameters
    ----------
    shown : ProbabilityTree
        The tree.

    Returns
    -------
    matplotlib.figure.Figure
        The picture.

    Raises
    ------
    QueryError
        If there are over 300 nodes. `to_dot` has no limit.
    MissingExtra
        If Matplotlib is not installed.

    Examples
    --------
    >>> import credal
    >>> tree = credal.ProbabilityTree.from_node(credal.example("asia")["lung"])
    >>> credal.plot.tree(tree).savefig("tree.png")
    """
    _check_size(shown.size)
    nodes, path, parents = list(shown.nodes()), list[int](), {}
    for number, node in enumerate(nodes):
        path[node.depth :] = [number]
        parents[number] = path[-2] if node.depth else None
    leaves = [number for number, node in enumerate(nodes) if isinstance(node.label, float)]
    below = {number: [0.25 + 0.3 * place] for place, number in enumerate(leaves)}
    heights, pitch = {}, 2.7
    for number in reversed(range(len(nodes))):
        heights[number] = (min(below[number]) + max(below[number])) / 2
        if (parent := parents[number]) is not None:
            below.setdefault(parent, []).append(heights[number])
    axes = _canvas(pitch * max(node.depth for node in nodes) + 1.7, 0.3 * len(leaves) + 0.3, "")
    for number, (depth, arc, label) in enumerate(nodes):
        x, y = 0.8 + pitch * depth, heights[number]
        text = f"{label:.4g}" if isinstance(label, float) else shortened(label, 20)
        box = {
            "boxstyle": "round",
            "fc": "white" if isinstance(label, float) else LIGHT,
            "ec": DARK,
        }
        axes.text(x, y, text, ha="center", va="center", size=8, bbox=box)
        if arc and (parent := parents[number]) is not None:
            start, fork = x - pitch, x - pitch + 0.8
            axes.plot([start, fork, fork, x], [heights[parent]] * 2 + [y] * 2, color=GREY, lw=0.8)
            axes.text(fork + 0.05, y - 0.03, shortened(" | ".join(arc[1]), 18), size=7)
    return axes
