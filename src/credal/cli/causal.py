"""Commands that ask data and a causal graph a question."""

from functools import partial

from credal.causal.model import CausalModel
from credal.causal.questions import counterfactual, effect
from credal.cli import options as shared
from credal.cli import output
from credal.cli.options import Commands, Options, Parser, states_set
from credal.errors import QueryError
from credal.model.intervention import constant
from credal.model.network import Network

PAIR = "NAME=STATE"


def add_commands(commands: Commands) -> None:
    """Add this module's commands."""
    add = _add(commands, "effect", _effect).add_argument
    add("--event", action="append", required=True, metavar=PAIR, help="repeatable")
    add("--do", action="append", required=True, metavar=PAIR, help="set a variable; repeatable")
    add("--versus", action="append", metavar=PAIR, help="the setting to compare with; repeatable")
    add = _add(commands, "counterfactual", _counterfactual).add_argument
    add(
        "--if",
        dest="settings",
        nargs="*",
        action="append",
        required=True,
        metavar=PAIR,
        help="what is set in one world; repeatable",
    )
    add(
        "--then",
        nargs="+",
        action="append",
        required=True,
        metavar=PAIR,
        help="the event in that world; one for each --if",
    )
    add("--given", action="append", default=[], metavar=PAIR, help="seen in fact; repeatable")


def _add(commands: Commands, name: str, run: shared.Run) -> Parser:
    parser = shared.add_command(commands, name, run)
    parser.add_argument("data", help="a CSV file of cases seen without intervention")
    add = partial(parser.add_argument, action="append", default=[])
    add("--arc", nargs=2, required=True, metavar=("CAUSE", "EFFECT"), help="repeatable")
    add("--confounded", nargs="+", metavar="NAME", help="have a hidden common cause; repeatable")
    add(
        "--experiment",
        nargs="+",
        metavar=("FILE", PAIR),
        help="a CSV file, and what was set; repeatable",
    )
    parser.add_argument("--weights", metavar="COLUMN", help="of counts or shares, in every file")
    shared.add_limits(parser)
    shared.add_json(parser)
    return parser


def _model(options: Options) -> tuple[CausalModel, Network]:
    """The model, and a network of its variables, against which NAME=STATE is read."""
    names, experiments = {name for arc in options.arc for name in arc}, []
    for file, *pairs in options.experiment:
        if not pairs:
            raise QueryError(f"--experiment {file} must be followed by what was set, as {PAIR}")
        experiments.append((states_set(pairs, names.__contains__), file))
    model = CausalModel(
        options.data,
        options.arc,
        confounded=options.confounded,
        experiments=experiments,
        weights=options.weights,
    )
    return model, Network(constant(name, states, 0) for name, states in model.states.items())


def _effect(options: Options) -> None:
    """Bounds on a causal effect, from data whose frequencies are taken as exact."""
    model, net = _model(options)
    do = states_set(options.do, net.__contains__)
    versus = options.versus and states_set(options.versus, net.__contains__)
    event = shared.states_given(net, options.event)
    output.search(partial(effect, model, event, do=do, versus=versus), options)


def _counterfactual(options: Options) -> None:
    """Bounds on a counterfactual, from data whose frequencies are taken as exact."""
    if len(options.settings) != len(options.then):
        raise QueryError("each --if needs one --then")
    model, net = _model(options)
    worlds = [
        (states_set(do, net.__contains__), shared.states_given(net, event))
        for do, event in zip(options.settings, options.then, strict=True)
    ]
    given = shared.states_given(net, options.given)
    output.search(partial(counterfactual, model, worlds, given=given), options)
