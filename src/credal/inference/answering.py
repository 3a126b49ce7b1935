"""From a checked question to a result, through the solver."""

from collections.abc import Callable
from typing import TypeVar

from credal.errors import Interrupted
from credal.inference.limits import Progress
from credal.inference.question import Question
from credal.solver.coarse import NoMember
from credal.solver.ledger import Ledger, Status
from credal.solver.objectives import Objectives
from credal.solver.packing import pack
from credal.solver.solve import Settings, Task, solve

_Result = TypeVar("_Result")


def answer(
    question: Question,
    objectives: Objectives,
    settings: Settings,
    make: Callable[[Ledger], _Result],
    progress: Progress | None = None,
) -> _Result:
    """The result that `make` builds from the solver's brackets."""
    task = Task(question.net.derived(pack), question.targets, question.allowed)
    try:
        ledger = solve(task, objectives, settings, progress and (lambda now: progress(make(now))))
    except NoMember:
        raise question.impossible() from None
    if ledger.status is Status.INTERRUPTED:
        raise Interrupted(make(ledger))
    return make(ledger)
