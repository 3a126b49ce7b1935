"""The `credal` command."""

import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from credal.cli import analysis, asking, batches, files, learning
from credal.cli.options import Parser
from credal.cli.output import INTERRUPTED, complain
from credal.errors import CredalError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    parser = Parser(prog="credal", description="Inference in credal networks.")
    parser.add_argument("--version", action="version", version=version("credal-trees"))
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in (asking, analysis, batches, learning, files):
        module.add_commands(commands)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(options.run(options) or 0)
    except CredalError as error:
        complain(error)
        return 1
    except KeyboardInterrupt:
        complain("interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
