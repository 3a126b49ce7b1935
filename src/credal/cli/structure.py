"""The command that learns arcs."""

import warnings
from typing import Any

from credal.cli import options as shared
from credal.cli import output
from credal.cli.learning import add_states, states
from credal.cli.options import Commands, Options
from credal.io.networks.files import save
from credal.learning.learn import learn
from credal.learning.structure.learn import METHODS, SCORES, learn_structure


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    parser = shared.add_command(commands, "structure", _structure)
    add = parser.add_argument
    add("data", help="a CSV file")
    add("--output", "-o", help="a network file with these arcs, for `learn --structure`")
    add("--method", choices=METHODS, default="tabu", help="tree is Chow-Liu's (%(default)s)")
    add("--score", choices=SCORES, default="bic", help="for tabu search (%(default)s)")
    add("--equivalent-sample-size", type=float, default=1, metavar="CASES", help="of BDeu (1)")
    add("--max-parents", type=int, metavar="COUNT")
    arc: dict[str, Any] = {"nargs": 2, "action": "append", "metavar": ("PARENT", "CHILD")}
    add("--require", dest="required", default=[], help="an arc to keep; repeatable", **arc)
    add("--forbid", dest="forbidden", default=[], help="an arc to avoid; repeatable", **arc)
    add("--target", "-t", help="the class for tan, or the root for tree")
    add("--seed", type=int, default=0)
    add_states(parser)
    shared.add_reading(parser)


def _structure(options: Options) -> None:
    """Learn a network's arcs from data."""
    names = ("method", "score", "equivalent_sample_size", "max_parents", "target", "seed")
    search = {name: getattr(options, name) for name in (*names, "required", "forbidden")}
    reading = {**states(options), **shared.reading(options)}
    with warnings.catch_warnings(record=True) as reports:
        arcs = learn_structure(options.data, **search, **reading)
    for report in reports:
        output.complain(report.message)
    for parent, child in arcs:
        print(f"{parent} -> {child}")
    if options.output:
        net = learn(options.data, arcs, **reading)
        save(net, options.output)
        print(f"{options.output}: {repr(net).strip('<>')}")
    elif not arcs:
        print("No arcs.")
