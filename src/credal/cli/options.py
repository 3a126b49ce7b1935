"""The arguments that several commands share."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from credal.errors import FormatError, QueryError
from credal.inference.likelihood import Likelihood
from credal.inference.limits import DEFAULT_MEMORY_LIMIT, DEFAULT_TIME_LIMIT
from credal.io.networks.files import DEFAULT_MISSION_TIME, EXAMPLES, example, load, load_evidence
from credal.io.networks.orders import ORDERS
from credal.model.contamination import contaminate
from credal.model.intervention import intervene
from credal.model.network import Network
from credal.model.node import Node
from credal.model.perturbation import perturb
from credal.tolerances import DEFAULT_TOLERANCE

Options = argparse.Namespace
Run = Callable[[Options], int | None]
Commands: TypeAlias = "argparse._SubParsersAction[Parser]"


class Parser(argparse.ArgumentParser):
    """A parser whose errors take one line."""

    def error(self, message: str) -> NoReturn:
        """Print the fault and leave."""
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def add_command(commands: Commands, name: str, run: Run) -> Parser:
    """A command whose help is its function's docstring."""
    # Where there is a CSV file, `add_reading` takes --encoding over from the network.
    parser = commands.add_parser(
        name, help=run.__doc__, description=run.__doc__, conflict_handler="resolve"
    )
    parser.set_defaults(run=run)
    return parser


def add_question(commands: Commands, name: str, run: Run) -> Parser:
    """A command that takes a network, evidence and limits, and can print JSON."""
    parser = add_command(commands, name, run)
    for add in (add_network, add_evidence, add_limits, add_json):
        add(parser)
    return parser


def add_network(parser: Parser) -> None:
    """Arguments that `network` reads."""
    parser.add_argument("network", help=f"a file, or an example: {', '.join(EXAMPLES)}")
    parser.add_argument(
        "--upper", metavar="FILE", help="upper bounds; the first file has the lower"
    )
    widen = parser.add_mutually_exclusive_group().add_argument
    widen("--contaminate", type=float, metavar="EPSILON", help="widen the rows by this share")
    widen("--ratio", type=float, metavar="FACTOR", help="widen each entry by this factor")
    widen("--distance", type=float, help="widen each entry by this much")
    parser.add_argument(
        "--nodes", action="append", metavar="NAME", help="widen only this node; repeatable"
    )
    parser.add_argument(
        "--keep-zeros", action="store_true", help="contaminate no entry that is zero"
    )
    parser.add_argument(
        "--do", action="append", metavar="NAME=STATE", help="set it, after any widening; repeatable"
    )
    add_loading(parser)


def add_loading(parser: Parser) -> None:
    """Arguments that `loading` reads. Add them before those of `add_reading`."""
    add = parser.add_argument
    add("--network-encoding", "--encoding", metavar="ENCODING", help="the network's code page")
    add("--order", choices=ORDERS, help="of the network's tables, if the file leaves it in doubt")
    hours = f"for an Open-PSA file ({DEFAULT_MISSION_TIME:g})"
    add("--mission-time", type=float, metavar="HOURS", help=hours)


def loading(options: Options) -> dict[str, Any]:
    """How to read a network file, as keywords."""
    how = {"order": options.order, "mission_time": options.mission_time}
    return {"encoding": options.network_encoding, **how}


def open_network(name: str, **how: Any) -> Network:
    """The network in a file, read with the keywords of `load`, or the example of this name."""
    if name.lower() in EXAMPLES:
        if how.get("order"):
            raise QueryError("--order is for a file, not for an example")
        if how.get("mission_time") is not None:
            raise QueryError("--mission-time is for an Open-PSA file, not for an example")
        return example(name)
    if not Path(name).suffix:
        raise FormatError(name, None, f"neither a network file nor one of {', '.join(EXAMPLES)}")
    return load(name, **how)


def network(options: Options) -> Network:
    """The network that the arguments describe."""
    net = _widened(options)
    return intervene(net, states_set(options.do, net.__contains__)) if options.do else net


def states_set(pairs: list[str], names: Callable[[str], bool]) -> dict[str, str]:
    """The intervention that some NAME=STATE pairs give."""
    do: dict[str, str] = {}
    for name, state in (split_pair(pair, names) for pair in pairs):
        if do.setdefault(name, state) != state:
            raise QueryError(f"{name!r} is set to two states")
    return do


def _widened(options: Options) -> Network:
    name, how = options.network, loading(options)
    net = load(name, options.upper, **how) if options.upper else open_network(name, **how)
    if options.contaminate is not None:
        return contaminate(
            net, options.contaminate, nodes=options.nodes, keep_zeros=options.keep_zeros
        )
    if options.keep_zeros:
        raise QueryError("--keep-zeros needs --contaminate")
    if (options.ratio, options.distance) != (None, None):
        return perturb(net, ratio=options.ratio, distance=options.distance, nodes=options.nodes)
    if options.nodes:
        raise QueryError("--nodes needs --contaminate, --ratio or --distance")
    return net


def add_target(parser: Parser) -> None:
    """The argument that `target` reads."""
    parser.add_argument(
        "--target", "-t", action="append", required=True, help="repeat it for a joint target"
    )


def target(options: Options) -> str | list[str]:
    """The target that the arguments give."""
    names: list[str] = options.target
    return names if len(names) > 1 else names[0]


def add_evidence(parser: Parser) -> None:
    """Arguments that `evidence` reads."""
    parser.add_argument(
        "--evidence",
        "-e",
        action="append",
        default=[],
        metavar="NAME=STATE",
        help="an observation; repeatable; NAME=A|B means one of these",
    )
    parser.add_argument(
        "--likelihood",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "STATE=WEIGHT"),
        help="a weight, or LOW..HIGH, for each state of a variable; repeatable",
    )
    parser.add_argument("--evidence-file", metavar="FILE", help="one case, in the UAI format")


def split_pair(pair: str, names: Callable[[str], bool]) -> tuple[str, str]:
    """The two sides of NAME=VALUE. Either may hold an `=`, as the state `>=7.5` does."""
    cuts = [at for at, letter in enumerate(pair) if letter == "="]
    if not cuts:
        raise QueryError(f"expected NAME=VALUE, not {pair!r}")
    cut = next((at for at in cuts if names(pair[:at].strip())), cuts[0])
    return pair[:cut].strip(), pair[cut + 1 :].strip()


def states_given(net: Network, pairs: list[str]) -> dict[str, list[str]]:
    """The states that some NAME=STATE pairs allow."""
    given: dict[str, list[str]] = {}
    for pair in pairs:
        name, value = split_pair(pair, net.__contains__)
        states = [value] if value in net[name].states else [s.strip() for s in value.split("|")]
        if given.setdefault(name, states) != states:
            raise QueryError(f"{name!r} is given twice; for one of several states, use A|B")
    return given


def evidence(net: Network, options: Options) -> dict[str, object]:
    """The evidence that the arguments give."""
    cases = load_evidence(options.evidence_file, net) if options.evidence_file else [{}]
    if len(cases) != 1:
        raise FormatError(options.evidence_file, None, f"it has {len(cases)} cases, not one")
    pairs = [f"{name}={state}" for name, state in cases[0].items()]
    given: dict[str, object] = {**states_given(net, pairs + options.evidence)}
    for name, *weights in options.likelihood:
        if name in given:
            raise QueryError(f"{name!r} is given twice; it takes states or one likelihood")
        texts = values(net[name], weights)
        given[name] = Likelihood({state: _weight(text) for state, text in texts.items()})
    return given


def _weight(text: str) -> tuple[float, float]:
    low, dots, high = text.partition("..")
    with suppress(ValueError):
        if "..." not in text:  # 0...5 could end at 0.5 or at 5
            return float(low), float(high if dots else low)
    raise QueryError(f"a weight must be a number or LOW..HIGH, not {text!r}")


def add_limits(parser: Parser) -> None:
    """Arguments that `limits` reads."""
    add = parser.add_argument_group("limits").add_argument
    add("--tolerance", type=float, default=DEFAULT_TOLERANCE, help="relative (%(default)s)")
    add("--time-limit", type=float, default=DEFAULT_TIME_LIMIT, help="seconds (%(default)s)")
    add("--memory-limit", type=int, default=DEFAULT_MEMORY_LIMIT, help="bytes (%(default)s)")
    add("--threads", type=int, help="by default, one for each core")


def limits(options: Options) -> dict[str, Any]:
    """The limits that the arguments give, as keywords."""
    names = ("tolerance", "time_limit", "memory_limit", "threads")
    return {name: getattr(options, name) for name in names}


def add_json(parser: Parser) -> None:
    """The arguments that `output.show` reads."""
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--verbose", "-v", action="store_true", help="say what the solver did")


def add_reading(parser: Parser) -> None:
    """Arguments that `reading` reads."""
    add = parser.add_argument
    add("--missing", action="append", default=[], metavar="TEXT", help="means no value; repeatable")
    add("--encoding", help="of a CSV file in neither Unicode nor the Western code page")


def reading(options: Options) -> dict[str, Any]:
    """How to read a CSV file, as keywords."""
    return {"missing": options.missing, "encoding": options.encoding}


def values(node: Node, pairs: list[str]) -> dict[str, str]:
    """The numbers that some STATE=NUMBER pairs give."""
    found = dict(split_pair(pair, node.states.__contains__) for pair in pairs)
    if len(found) < len(pairs):
        raise QueryError("a state is given two values")
    return found
