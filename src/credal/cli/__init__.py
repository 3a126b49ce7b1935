"""The `credal` command. Imports `plot`, `analysis`, `learning` and all below."""

import io
import os
import sys
from collections.abc import Sequence

from credal import __version__
from credal.cli import (
    analysis,
    asking,
    batches,
    causal,
    files,
    learning,
    reliability,
    sensitivity,
    structure,
)
from credal.cli.options import Parser
from credal.cli.output import INTERRUPTED, complain
from credal.errors import CredalError


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    status = 1
    try:
        try:
            return _run(arguments)
        finally:
            _flush()
    except CredalError as error:
        fault = str(error)
    except KeyboardInterrupt:
        fault, status = "interrupted", INTERRUPTED
    except BrokenPipeError:  # the reader has left, as `head` does
        return status
    except OSError as error:
        fault = ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
    except MemoryError:
        fault = "the machine has no more memory to give"
    complain(fault)  # only here has the traceback let go of the memory that the work held
    return status


def _run(arguments: Sequence[str] | None) -> int:
    parser = Parser(prog="credal", description="Inference in credal networks.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
    questions = (asking, analysis, sensitivity, reliability, causal, batches)
    for module in (*questions, structure, learning, files):
        module.add_commands(commands)
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    return int(options.run(options) or 0)


def _flush() -> None:
    """Write what is printed now, while a failure can still be reported in one line."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        # Python would try again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
